"""The per-clip scores of a study's runs, and the sets of clips that they can be compared on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairtone.corpus.bins import bin_choices
from fairtone.corpus.manifest import MODEL_LABELLED, NOTES_BY
from fairtone.errors import InputError, suggest
from fairtone.io.runs import Run
from fairtone.stats.clips import Clips, read_clips
from fairtone.studies.catalogue import studies
from fairtone.studies.tradeoffs.points import Point, find_points
from fairtone.tasks.note_scores import PITCH_METRIC
from fairtone.training.methods import UNMITIGATED

METRICS = ("COnP", PITCH_METRIC, "COnPOff", "COn")
_CLIP = ["corpus", "split", "audio"]
_NO_GROUPINGS = {*_CLIP, NOTES_BY, "speaker", "text", "synthetic"}


@dataclass(frozen=True)
class Basis:
    """What F and U are measured on: one metric, on one split of one corpus or several."""

    split: str
    corpora: tuple[str, ...]
    metric: str
    is_model_labelled: bool
    is_synthetic: bool

    @property
    def place(self) -> str:
        return " + ".join(self.corpora)

    @property
    def labels(self) -> str:
        kind = "pitch tracks" if self.metric == PITCH_METRIC else "notes"
        if self.is_model_labelled:
            return f"model-labelled {kind}"
        return f"synthetic {kind}" if self.is_synthetic else f"real {kind}"

    @property
    def title(self) -> str:
        return f"{self.metric} on {self.place} ({self.labels})"


@dataclass(frozen=True, eq=False)
class Sweep:
    points: list[Point]
    clips: pd.DataFrame
    """A row a clip: its corpus, split, speaker and attributes."""
    scores: dict[str, np.ndarray]
    """By metric, (runs, clips) with NaN for no score. The runs are those of ``points`` in turn."""
    records: dict[Run, dict[str, Any]]

    @cached_property
    def run_rows(self) -> list[np.ndarray]:
        """Each point's rows of ``scores``."""
        ends = np.cumsum([len(point.runs) for point in self.points])
        return np.split(np.arange(ends[-1]), ends[:-1])

    @property
    def baselines(self) -> list[Point]:
        return [point for point in self.points if point.method == UNMITIGATED]

    @property
    def remarks(self) -> list[str]:
        return list(
            dict.fromkeys(r for record in self.records.values() for r in record.get("remarks", []))
        )

    @property
    def sources(self) -> list[str]:
        """The credit and the limits of a bundled study's corpora."""
        return list(dict.fromkeys(r["source"] for r in self.records.values() if "source" in r))

    @cached_property
    def groupings(self) -> list[str]:
        """The attributes that give two groups somewhere, gender first, then bins of numbers."""
        names = [name for name in self.clips if name not in _NO_GROUPINGS]
        names.sort(key=lambda name: name != "gender")
        binned = bin_choices(self.clips[names])
        names = [name for name in names if f"{name}:2" not in binned] + binned
        return [
            name for name in names if self.bases("test", [name]) or self.bases("valid", [name])
        ]

    def bases(self, split: str, by: Sequence[str]) -> list[Basis]:
        """Return what has scores for two groups in a split: real labels first, pooled last."""
        found = []
        for metric in self.scores:
            single = [
                basis
                for corpus in self.clips.loc[self.clips["split"] == split, "corpus"].unique()
                if self._is_usable(basis := self._basis(split, (corpus,), metric), by)
            ]
            found += single
            if len(single) > 1:
                found.append(self._basis(split, tuple(b.corpora[0] for b in single), metric))
        return sorted(found, key=lambda basis: (basis.is_model_labelled, len(basis.corpora)))

    def select(self, basis: Basis, by: Sequence[str]) -> tuple[Clips, np.ndarray]:
        """Return a basis's clips, and their scores as (runs, clips).

        Those are the clips that every run scored, apart from runs that scored none of them.
        """
        is_kept = self._is_shared(basis.split, basis.corpora, basis.metric)
        rows = self.clips[is_kept].reset_index(drop=True)
        if len(basis.corpora) > 1 and "speaker" in rows:
            # Two corpora may use one name for different people.
            named = rows["corpus"] + "/" + rows["speaker"]
            rows = rows.assign(speaker=named.mask(rows["speaker"] == "", ""))
        return read_clips(rows, list(by), None), self.scores[basis.metric][:, is_kept]

    def speakers(self, basis: Basis) -> set[tuple[str, str]]:
        rows = self.clips[self._is_shared(basis.split, basis.corpora, basis.metric)]
        pairs = zip(rows["corpus"], rows.get("speaker", ()), strict=False)
        return {(corpus, speaker) for corpus, speaker in pairs if speaker}

    def _is_shared(self, split: str, corpora: Sequence[str], metric: str) -> np.ndarray:
        is_there = ((self.clips["split"] == split) & self.clips["corpus"].isin(corpora)).to_numpy()
        is_scored = ~np.isnan(self.scores[metric]) & is_there
        return is_scored[is_scored.any(axis=1)].all(axis=0) & is_scored.any(axis=0)

    def _basis(self, split: str, corpora: tuple[str, ...], metric: str) -> Basis:
        facts = [
            r["data"][name] for r in self.records.values() for name in corpora if name in r["data"]
        ]
        if NOTES_BY in self.clips:
            authors = self.clips.loc[self._is_shared(split, corpora, metric), NOTES_BY]
            by_model = bool(authors.str.lower().str.startswith(MODEL_LABELLED).any())
        else:
            by_model = any(fact["is_model_labelled"] for fact in facts)
        is_synthetic = any(fact["is_synthetic"] for fact in facts)
        return Basis(split, corpora, metric, by_model and metric != PITCH_METRIC, is_synthetic)

    def _is_usable(self, basis: Basis, by: Sequence[str]) -> bool:
        """Whether it has two groups, and scores of an unmitigated run if there is one."""
        try:
            clips, scores = self.select(basis, by)
        except InputError:
            return False
        starts = scores[: sum(len(point.runs) for point in self.baselines) or None]
        return len(clips.groups.names) > 1 and not np.isnan(starts).all()


def study_runs(names: Sequence[str]) -> list[Run]:
    """Return the finished runs of bundled studies or of the user's jobs."""
    known = {study.name: study.runs for study in studies("notes")}
    for name in names:
        if name not in known:
            hint = suggest(name, known) if known else "Start one with 'fairtone train reduce-gap'."
            raise InputError(f"'{name}' is no study or job with a finished transcriber. {hint}")
    return [run for name in names for run in known[name]]


def read_sweep(runs: Sequence[Run]) -> Sweep:
    """Read finished runs of transcribers, from one study or several."""
    tables = {run: table for run in runs if (table := run.table("results")) is not None}
    if not tables:
        raise InputError(
            "These runs scored no clips. Train with a corpus that has a valid or a test split."
        )
    points = find_points(list(tables))
    ordered = [run for point in points for run in point.runs]
    rows = pd.concat([tables[run] for run in ordered], keys=range(len(ordered)))
    clip_numbers = rows.groupby(_CLIP, sort=False).ngroup().to_numpy()
    scores = {}
    for metric in (name for name in METRICS if name in rows):
        scores[metric] = np.full((len(ordered), clip_numbers.max() + 1), np.nan)
        scores[metric][rows.index.get_level_values(0), clip_numbers] = rows[metric]
    first_rows = rows.iloc[np.unique(clip_numbers, return_index=True)[1]]
    clips = first_rows.select_dtypes(exclude="number").fillna("").reset_index(drop=True)
    return Sweep(points, clips, scores, {run: run.record for run in ordered})
