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
from fairtone.stats.grouping import read_grouping
from fairtone.stats.metric import mean_of
from fairtone.stats.systems import compare_pair
from fairtone.studies.catalogue import read_scores
from fairtone.studies.scores import Scores, score_systems, ungrouped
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
        keys = ["frontend", "gender", "speaker", "round_trip", "semitones"]
        return self.shifts.groupby(keys, as_index=False)["score"].mean()

    @cached_property
    def scores(self) -> Scores:
        return _score(self.results)

    @cached_property
    def scores_at_like_pitch(self) -> Scores:
        """With men and women moved towards each other's pitch."""
        is_man = _is_man(self.shifts)
        return _score(self._copies(np.where(is_man, MEETING_SEMITONES, -MEETING_SEMITONES)))

    @cached_property
    def scores_an_octave_down(self) -> Scores:
        """Front-ends are compared on these, since one that starts low has less to lose."""
        return _score(self._copies(-OCTAVE))

    @property
    def gaps_by_seed(self) -> pd.Series:
        """Men's score minus women's, by front-end and seed."""
        keys = [_is_man(self.results), "frontend", "Seed"]
        means = self.results.groupby(keys)["score"].mean()
        return means[True] - means[False]

    def changes(self, semitones: int, *, round_trip: bool = False) -> dict[str, Change]:
        """Return how each front-end's score changes when the same clips are transposed."""
        both = pd.concat([self._copies(0), self._copies(semitones, round_trip)])
        grouping = ungrouped(read_grouping(both, "gender", seed="Seed"))
        metric, is_moved = mean_of(both["score"].to_numpy()), both["semitones"] != 0
        changes = {}
        for name in both["frontend"].unique():
            is_own = both["frontend"] == name
            rows = {"original": is_own & ~is_moved, "transposed": is_own & is_moved}
            rows_of = {condition: np.flatnonzero(mask) for condition, mask in rows.items()}
            changes[name] = compare_pair(metric, grouping, rows_of, pair_seeds=True).overall
        return changes

    def _copies(self, semitones: int | np.ndarray, round_trip: bool = False) -> pd.DataFrame:
        shifts, kind = self.shifts, "yes" if round_trip else "no"
        return shifts[(shifts["semitones"] == semitones) & (shifts["round_trip"] == kind)]


def read_singer_studies(runs: Sequence[Run]) -> list[SingerStudy]:
    """Return a study for each corpus on which the runs took the transposition test."""
    results, shifts = (_joined(runs, table) for table in ("results", "shifts"))
    found = []
    for corpus, copies in shifts.groupby("corpus", sort=False):
        rows = results[(results["corpus"] == corpus) & (results["split"] == "test")]
        rows = rows[rows["gender"].str.casefold().isin([*FEMALE, *MALE])]
        metric = "COnP" if rows["COnP"].notna().any() else PITCH_METRIC
        people = rows[["audio", "speaker", "gender"]].drop_duplicates()
        rows = rows.assign(score=rows[metric])
        found.append(SingerStudy(str(corpus), metric, rows, copies.merge(people, on="audio")))
    return found


def _joined(runs: Sequence[Run], name: str) -> pd.DataFrame:
    """Join one table of every run, with the front-ends in their usual order."""
    runs = sorted(runs, key=lambda run: list(LABELS).index(_frontend(run)))
    rows = read_scores(runs, name)
    return rows.assign(frontend=rows["Run"].map(dict(enumerate(map(_frontend, runs)))))


def _frontend(run: Run) -> str:
    return run.recipe["network"]["frontend"]


def _is_man(rows: pd.DataFrame) -> np.ndarray:
    return rows["gender"].str.casefold().isin(MALE).to_numpy()


def _score(rows: pd.DataFrame) -> Scores:
    rows = rows.assign(gender=np.where(_is_man(rows), "male", "female"))
    frontends, metric = rows["frontend"].to_numpy(), mean_of(rows["score"].to_numpy())
    return score_systems(
        metric, read_grouping(rows, "gender", seed="Seed"), frontends, frontends[0]
    )
