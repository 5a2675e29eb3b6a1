"""The per-clip scores of a study's runs, and the sets of clips that they can be compared on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairtone.corpus.bins import bin_choices
from fairtone.corpus.manifest import MODEL_LABELLED, NOTES_BY, Corpus
from fairtone.errors import InputError, suggest
from fairtone.io.runs import Run
from fairtone.mitigation.catalogue import UNMITIGATED
from fairtone.stats.grouping import Grouping, read_grouping
from fairtone.stats.metric import RatioOfSums
from fairtone.studies.catalogue import read_scores, repairs_beside, studies
from fairtone.studies.tradeoffs.points import SweepPoint, find_points
from fairtone.tasks.base import NOTES
from fairtone.tasks.classes import ACCURACY
from fairtone.tasks.error_rates import CER, WER
from fairtone.tasks.note_metrics import PITCH_METRIC
from fairtone.tasks.registry import TASKS
from fairtone.wording import listed

ERROR_RATES = {"word accuracy": WER, "character accuracy": CER}
"""An error rate is shown as one minus the rate, so that higher is better in every figure."""
METRICS = ("COnP", PITCH_METRIC, "COnPOff", "COn", ACCURACY, *ERROR_RATES)
_CLIP = ["corpus", "split", "audio"]
_NO_GROUPINGS = {
    *_CLIP,
    NOTES_BY,
    "speaker",
    "text",
    "synthetic",
    "hypothesis",
    "label",
    "predicted",
}


@dataclass(frozen=True)
class Evaluation:
    """What F and U are measured on: one metric, on one split of one corpus or several."""

    split: str
    corpora: tuple[str, ...]
    metric: str
    is_model_labelled: bool
    is_synthetic: bool

    @property
    def corpus(self) -> str:
        return " + ".join(self.corpora)


@dataclass(frozen=True, eq=False)
class Sweep:
    points: list[SweepPoint]
    clips: pd.DataFrame
    """A row a clip: its corpus, split, speaker and attributes."""
    scores: dict[str, np.ndarray]
    """By metric, of shape (runs, clips), with NaN for no score. Runs come in the points' order."""
    records: dict[Run, dict[str, Any]]
    lengths: dict[str, np.ndarray]
    """For the metrics that weight a clip by its words or characters: how many each clip has."""

    @property
    def baselines(self) -> list[SweepPoint]:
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
        """The attributes that give two groups in some split: gender first, binned numbers last."""
        names = [name for name in self.clips if name not in _NO_GROUPINGS]
        names.sort(key=lambda name: name != "gender")
        binned = bin_choices(self.clips[names])
        names = [name for name in names if f"{name}:2" not in binned] + binned
        return [
            name
            for name in names
            if self.evaluations("test", [name]) or self.evaluations("valid", [name])
        ]

    def evaluations(self, split: str, by: Sequence[str]) -> list[Evaluation]:
        """Return those of a split that have two groups, with real labels first and pooled last."""
        found = []
        for metric in self.scores:
            single = [
                evaluation
                for corpus in self.clips.loc[self.clips["split"] == split, "corpus"].unique()
                if self._is_usable(evaluation := self._evaluation(split, (corpus,), metric), by)
            ]
            found += single
            if len(single) > 1:
                found.append(self._evaluation(split, tuple(b.corpora[0] for b in single), metric))
        return sorted(
            found, key=lambda evaluation: (evaluation.is_model_labelled, len(evaluation.corpora))
        )

    def select(self, evaluation: Evaluation, by: Sequence[str]) -> tuple[Grouping, np.ndarray]:
        """Return the evaluation's clips, and their scores of shape (runs, clips).

        Those are the clips that every run scored, apart from runs that scored none of them.
        """
        is_kept = self._is_shared(evaluation.split, evaluation.corpora, evaluation.metric)
        rows = self.clips[is_kept].reset_index(drop=True)
        if len(evaluation.corpora) > 1 and "speaker" in rows:
            # Two corpora may use one name for different people.
            named = rows["corpus"] + "/" + rows["speaker"]
            rows = rows.assign(speaker=named.mask(rows["speaker"] == "", ""))
        return read_grouping(rows, list(by)), self.scores[evaluation.metric][:, is_kept]

    def weights(self, evaluation: Evaluation) -> np.ndarray | None:
        """Return the weights of the clips that `select` gives, or None if they count alike."""
        is_kept = self._is_shared(evaluation.split, evaluation.corpora, evaluation.metric)
        lengths = self.lengths.get(evaluation.metric)
        return None if lengths is None else lengths[is_kept]

    def speakers(self, evaluation: Evaluation) -> set[tuple[str, str]]:
        rows = self.clips[self._is_shared(evaluation.split, evaluation.corpora, evaluation.metric)]
        pairs = zip(rows["corpus"], rows.get("speaker", ()), strict=False)
        return {(corpus, speaker) for corpus, speaker in pairs if speaker}

    def _is_shared(self, split: str, corpora: Sequence[str], metric: str) -> np.ndarray:
        is_there = ((self.clips["split"] == split) & self.clips["corpus"].isin(corpora)).to_numpy()
        is_scored = ~np.isnan(self.scores[metric]) & is_there
        return is_scored[is_scored.any(axis=1)].all(axis=0) & is_scored.any(axis=0)

    def _evaluation(self, split: str, corpora: tuple[str, ...], metric: str) -> Evaluation:
        facts = [
            r["data"][name] for r in self.records.values() for name in corpora if name in r["data"]
        ]
        if NOTES_BY in self.clips:
            authors = self.clips.loc[self._is_shared(split, corpora, metric), NOTES_BY]
            by_model = bool(authors.str.lower().str.startswith(MODEL_LABELLED).any())
        else:
            by_model = any(fact["is_model_labelled"] for fact in facts)
        is_synthetic = any(fact["is_synthetic"] for fact in facts)
        return Evaluation(
            split, corpora, metric, by_model and metric.startswith("CO"), is_synthetic
        )

    def _is_usable(self, evaluation: Evaluation, by: Sequence[str]) -> bool:
        """Whether it has two groups, and scores of an unmitigated run if there is one."""
        try:
            clips, scores = self.select(evaluation, by)
        except InputError:
            return False
        baselines = scores[: sum(len(point.runs) for point in self.baselines) or None]
        return len(clips.groups.names) > 1 and not np.isnan(baselines).all()


def study_runs(names: Sequence[str]) -> list[Run]:
    """Return the finished runs of bundled studies or jobs, and repairs of their first model."""
    known = {study.name: study.runs for study in studies()}
    for name in names:
        if name not in known:
            hint = suggest(name, known) if known else "Start one with 'fairtone train reduce-gap'."
            raise InputError(f"'{name}' is no study or job with a finished run. {hint}")
    runs = [run for name in names for run in known[name]]
    return [*runs, *repairs_beside(runs)]


def read_sweep(runs: Sequence[Run]) -> Sweep:
    """Read finished runs of one task, from one study or several."""
    if not (scored := [run for run in runs if run.has_results]):
        raise InputError(
            "These runs scored no clips. Train with a corpus that has a valid or a test split."
        )
    if len(tasks := {run.record["task"] for run in scored}) > 1:
        raise InputError(f"These runs are of several tasks: {listed(sorted(tasks))}. Choose one.")
    points = find_points(scored)
    ordered = [run for point in points for run in point.runs]
    rows = read_scores(ordered)
    clip_numbers = rows.groupby(_CLIP, sort=False).ngroup().to_numpy()
    first_rows = np.unique(clip_numbers, return_index=True)[1]
    scores, lengths = {}, {}
    for metric, values, weights in _row_scores(rows, tasks.pop()):
        scores[metric] = np.full((len(ordered), len(first_rows)), np.nan)
        scores[metric][rows["Run"], clip_numbers] = values
        if weights is not None:
            lengths[metric] = weights[first_rows]
    clips = rows.iloc[first_rows].select_dtypes(exclude="number").fillna("").reset_index(drop=True)
    return Sweep(points, clips, scores, {run: run.record for run in ordered}, lengths)


def _row_scores(rows: pd.DataFrame, task: str) -> Iterator[tuple[str, Any, np.ndarray | None]]:
    """Yield each metric's name, with each row's score and perhaps its weight."""
    if task == NOTES:
        yield from ((name, rows[name], None) for name in METRICS if name in rows)
        return
    names = {rate: name for name, rate in ERROR_RATES.items()}
    for name, metric in TASKS[task].metrics(rows).items():
        if not isinstance(metric, RatioOfSums):
            continue
        if name == ACCURACY:
            yield name, metric.totals, None
        elif name in names:
            lengths = np.where(metric.weights > 0, metric.weights, np.nan)
            yield names[name], 1 - metric.totals / lengths, lengths


def speakers_by_group(corpus: Corpus, split: str, by: Sequence[str]) -> list[int]:
    """Count the speakers that a sweep would have in each group of a split's labelled clips."""
    if split not in corpus.splits:
        return []
    part = corpus.split(split)
    try:
        clips = read_grouping(part.rows[[bool(c.notes or c.f0) for c in part.clips]], list(by))
    except InputError:
        return []
    groups = clips.groups
    return [len(np.unique(clips.units[groups.codes == g])) for g in range(len(groups.names))]
