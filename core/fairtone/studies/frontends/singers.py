"""A study of transcribers that differ in their front-end: each singer against transposition."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fairtone.corpus.groups import FEMALE, MALE
from fairtone.frontends import LABELS
from fairtone.io.runs import Run
from fairtone.stats.estimates import Change
from fairtone.stats.metric import mean_of
from fairtone.stats.table import SYSTEM, SideBySide
from fairtone.studies.scores import SEED, read_scores, score_table
from fairtone.tasks.note_metrics import PITCH_METRIC

STUDY = "frontends-singing"
OCTAVE = 12
# Men are moved up and women down by this much, which about closes the distance between them.
MEETING_SEMITONES = 6


@dataclass(frozen=True, eq=False)
class SingerStudy:
    """One test corpus. Scores are by front-end, and compared with the study's first."""

    corpus: str
    metric: str
    results: pd.DataFrame
    """A row for each run and clip."""
    shifts: pd.DataFrame
    """A row for each run and transposed copy of a clip."""

    @property
    def curves(self) -> pd.DataFrame:
        """Each singer's score at each shift, as the mean over clips and seeds."""
        keys = [SYSTEM, "gender", "speaker", "round_trip", "semitones"]
        return self.shifts.groupby(keys, as_index=False)["score"].mean()

    @cached_property
    def scores(self) -> SideBySide:
        return _score(self.results)

    @cached_property
    def scores_at_like_pitch(self) -> SideBySide:
        """With men and women moved towards each other's pitch."""
        is_man = _is_man(self.shifts)
        return _score(self._copies(np.where(is_man, MEETING_SEMITONES, -MEETING_SEMITONES)))

    @cached_property
    def scores_an_octave_down(self) -> SideBySide:
        """Front-ends are compared on these, since one that starts low has less to lose."""
        return _score(self._copies(-OCTAVE))

    @property
    def gaps_by_seed(self) -> pd.Series:
        """Men's score minus women's, by front-end and seed."""
        keys = [_is_man(self.results), SYSTEM, SEED]
        means = self.results.groupby(keys)["score"].mean()
        return means[True] - means[False]

    def changes(self, semitones: int, *, round_trip: bool = False) -> dict[str, Change]:
        """Return how each front-end's score changes when the same clips are transposed."""
        both = pd.concat([self._copies(0), self._copies(semitones, round_trip)])
        table = score_table(both, mean_of(both["score"].to_numpy()))
        is_moved = (both["semitones"] != 0).to_numpy()
        changes = {}
        for name, rows in table.systems.items():
            conditions = {"original": rows[~is_moved[rows]], "moved": rows[is_moved[rows]]}
            compared = table.compare(conditions, [("original", "moved")], pair_seeds=True)
            changes[name] = compared.overall_changes["moved"]
        return changes

    def _copies(self, semitones: int | np.ndarray, round_trip: bool = False) -> pd.DataFrame:
        shifts, kind = self.shifts, "yes" if round_trip else "no"
        return shifts[(shifts["semitones"] == semitones) & (shifts["round_trip"] == kind)]


def read_singer_studies(runs: Sequence[Run]) -> list[SingerStudy]:
    """Return a study for each corpus on which the runs took the transposition test."""
    runs = sorted(runs, key=lambda run: list(LABELS).index(_frontend(run)))
    frontends = list(map(_frontend, runs))
    results, shifts = (read_scores(runs, frontends, name) for name in ("results", "shifts"))
    found = []
    for corpus, copies in shifts.groupby("corpus", sort=False):
        rows = results[(results["corpus"] == corpus) & (results["split"] == "test")]
        rows = rows[rows["gender"].str.casefold().isin([*FEMALE, *MALE])]
        metric = "COnP" if rows["COnP"].notna().any() else PITCH_METRIC
        people = rows[["audio", "speaker", "gender"]].drop_duplicates()
        rows = rows.assign(score=rows[metric])
        found.append(SingerStudy(str(corpus), metric, rows, copies.merge(people, on="audio")))
    return found


def _frontend(run: Run) -> str:
    return run.recipe["network"]["frontend"]


def _is_man(rows: pd.DataFrame) -> np.ndarray:
    return rows["gender"].str.casefold().isin(MALE).to_numpy()


def _score(rows: pd.DataFrame) -> SideBySide:
    rows = rows.assign(gender=np.where(_is_man(rows), "male", "female"))
    table = score_table(rows, mean_of(rows["score"].to_numpy()), ["gender"])
    return table.against(next(iter(table.systems)))
