"""A study of transcribers that differ in their front-end: each singer against transposition."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fairtone.frontends import LABELS
from fairtone.io.runs import Run
from fairtone.stats.changes import Side
from fairtone.stats.records import FEMALE, MALE
from fairtone.stats.scoring import mean_of
from fairtone.studies.tradeoffs.contrasts import Estimate, WeightedContrasts
from fairtone.tasks.note_scores import PITCH_METRIC

STUDY = "frontends-singing"
OCTAVE = 12
# Men are moved up and women down by this much, which about closes the distance between them.
MEETING_SEMITONES = 6
_RUN = ["frontend", "seed"]


@dataclass(frozen=True)
class Measured:
    """A front-end's figure as the mean over its seeds. Intervals cover singers and seeds."""

    value: Estimate
    from_first: Estimate
    """Its difference from the study's first front-end, on the same singers."""
    seed_range: tuple[float, float]


Figures = dict[str, Measured]


@dataclass(frozen=True, eq=False)
class Singers:
    """One test corpus. Both tables have a row for each run and clip, or copy of a clip."""

    corpus: str
    metric: str
    results: pd.DataFrame
    shifts: pd.DataFrame

    @property
    def curves(self) -> pd.DataFrame:
        """Each singer's score at each shift, as the mean over clips and seeds."""
        keys = ["frontend", "gender", "speaker", "round_trip", "semitones"]
        return self.shifts.groupby(keys, as_index=False, observed=True)["score"].mean()

    @cached_property
    def scores(self) -> Figures:
        return _measure(self.results)

    @cached_property
    def gaps(self) -> Figures:
        """Men's score minus women's."""
        return _measure(self.results, is_gap=True)

    @cached_property
    def met_gaps(self) -> Figures:
        """The gap once men and women are moved towards each other's pitch."""
        shifts = self.shifts
        towards = np.where(_is_man(shifts), MEETING_SEMITONES, -MEETING_SEMITONES)
        is_met = (shifts["semitones"] == towards) & (shifts["round_trip"] == "no")
        return _measure(shifts[is_met], is_gap=True)

    @cached_property
    def lowered_scores(self) -> Figures:
        """Front-ends are compared on these, as one that starts low has less to lose."""
        shifts = self.shifts
        return _measure(shifts[(shifts["semitones"] == -OCTAVE) & (shifts["round_trip"] == "no")])

    def changes(self, semitones: int, *, round_trip: bool = False) -> Figures:
        """Return how the same clips' score changes when they are moved."""
        shifts = self.shifts.set_index([*_RUN, "audio"])
        is_kind = shifts["round_trip"] == ("yes" if round_trip else "no")
        moved = shifts[is_kind & (shifts["semitones"] == semitones)]
        change = moved["score"] - shifts.loc[shifts["semitones"] == 0, "score"]
        return _measure(moved.assign(score=change).reset_index())


def read_singers(runs: Sequence[Run]) -> list[Singers]:
    """Return each corpus on which the runs took the transposition test."""
    results, shifts = (_joined(runs, table) for table in ("results", "shifts"))
    found = []
    for corpus, copies in shifts.groupby("corpus", sort=False):
        rows = results[(results["corpus"] == corpus) & (results["split"] == "test")]
        rows = rows[rows["gender"].str.casefold().isin([*FEMALE, *MALE])]
        metric = "COnP" if rows["COnP"].notna().any() else PITCH_METRIC
        people = rows[["audio", "speaker", "gender"]].drop_duplicates()
        rows = rows.assign(score=rows[metric])
        found.append(Singers(str(corpus), metric, rows, copies.merge(people, on="audio")))
    return found


def _joined(runs: Sequence[Run], name: str) -> pd.DataFrame:
    table = pd.concat(
        table.assign(frontend=run.recipe["network"]["frontend"], seed=run.record["seed"])
        for run in runs
        if (table := run.table(name)) is not None
    )
    return table.assign(frontend=pd.Categorical(table["frontend"], list(LABELS)))


def _is_man(rows: pd.DataFrame) -> np.ndarray:
    return rows["gender"].str.casefold().isin(MALE).to_numpy()


def _measure(rows: pd.DataFrame, *, is_gap: bool = False) -> Figures:
    scores = rows.set_index([*_RUN, "audio"])["score"].unstack().dropna(axis=1).sort_index()
    clips = rows.drop_duplicates("audio").set_index("audio").loc[scores.columns]
    speakers, is_man = pd.factorize(clips["speaker"])[0], _is_man(clips)
    parts = (
        [np.flatnonzero(~is_man), np.flatnonzero(is_man)] if is_gap else [np.arange(len(clips))]
    )
    weights = np.array([-1.0, 1.0] if is_gap else [1.0])
    sides = {}
    for frontend, seeds in scores.groupby("frontend", observed=True):
        values = seeds.to_numpy()
        scoring = mean_of(values.mean(axis=0))
        sides[str(frontend)] = Side(
            [scoring.tally(part, speakers[part]) for part in parts],
            np.stack([values[:, part].mean(axis=1) for part in parts], axis=1),
        )
    first, found = next(iter(sides.values())), {}
    for name, side in sides.items():
        contrasts, by_seed = WeightedContrasts(first, side), side.seed_scores @ weights
        change = Estimate(0) if side is first else contrasts.change(weights)
        found[name] = Measured(contrasts.level(weights), change, (by_seed.min(), by_seed.max()))
    return found
