"""What counts as one piece of evidence in a benchmark: a speaker, a sentence, or a language."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairtone.models.recognition.scores import ITEM, column_or_blank
from fairtone.stats.changes import Side
from fairtone.stats.scoring import Scale, Scoring, mean_of
from fairtone.studies.recognition.benchmarks import POOLS, Benchmark
from fairtone.wording import counted

ALL_CLIPS = "all"
# Fewer voices than this are no sample of anyone, so results are given for those voices alone.
_MIN_SPEAKERS = 10


@dataclass(frozen=True, eq=False)
class Evidence:
    scoring: Scoring
    rows: pd.DataFrame
    """The scored rows, indexed as ``scoring`` takes them: ``system, seed, group, unit``."""
    unit: str
    notes: tuple[str, ...]

    def side(self, system: str, groups: list[str] | None = None) -> Side:
        """Tally a system by group, or with no groups over all its rows."""
        rows = self.rows[self.rows["system"] == system]
        parts = [rows[rows["group"] == group] for group in groups] if groups else [rows]
        tallies = [self.scoring.tally(p.index.to_numpy(), p["unit"].to_numpy()) for p in parts]
        by_seed = [
            [self.scoring.score(run.index.to_numpy()) for _, run in part.groupby("seed")]
            for part in parts
        ]
        return Side(tallies, np.array(by_seed).T)


def evidence_of(benchmark: Benchmark, by: str | None, metric: str) -> Evidence:
    clips, scoring = benchmark.clips, benchmark.metrics[metric]
    groups = clips[by].fillna("") if by else ALL_CLIPS
    rows = pd.DataFrame({"system": clips["System"], "seed": clips["Seed"], "group": groups})
    if by in POOLS and POOLS[by] in clips:
        members = clips[POOLS[by]].fillna("")
        is_known = scoring.is_scored & (members != "") & (groups != "")
        if is_known.any():
            return _pooled(scoring, rows.assign(unit=members)[is_known], POOLS[by])
    unit, names, notes = _units(clips)
    units = pd.factorize(names)[0]
    return Evidence(scoring, rows.assign(unit=units)[scoring.is_scored], unit, notes)


def _units(clips: pd.DataFrame) -> tuple[str, pd.Series, tuple[str, ...]]:
    speakers = column_or_blank(clips, "speaker").fillna("")
    names, voices = clips["corpus"] + "/" + clips["audio"], len(set(speakers) - {""})
    if voices >= _MIN_SPEAKERS:
        return "speaker", speakers.mask(speakers == "", names), ()
    unit = "clip"
    if ITEM in clips:
        unit = "syllable" if "tones" in clips else "text"
        names = clips["corpus"] + "/" + clips[ITEM].astype(str)
    if not voices:
        return unit, names, (f"No speakers are given, so {unit}s were taken as independent.",)
    note = f"With {counted(voices, 'speaker')}, the results hold for those voices alone."
    return unit, names, (note,)


def _pooled(scoring: Scoring, rows: pd.DataFrame, unit: str) -> Evidence:
    """Give each language, collection or city one score a run, and one vote."""
    cells = rows.groupby(list(rows.columns)).groups
    scores = np.array([scoring.score(index.to_numpy()) for index in cells.values()])
    scale = Scale.OTHER if scoring.lower_is_better else Scale.FRACTION
    means = mean_of(scores, lower_is_better=scoring.lower_is_better)
    table = pd.DataFrame(list(cells), columns=rows.columns)
    return Evidence(
        replace(means, scale=scale, notes=scoring.notes),
        table.assign(unit=pd.factorize(table["unit"])[0]),
        unit,
        (f"Each {unit} counts once, whatever its size.",),
    )
