"""Systems against a baseline, which is what a sweep, a front-end benchmark and ABX all give.

A study's rows have three columns beside the clips' own: `SYSTEM`, `SEED` and `CLIP`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from fairtone.errors import Caveat
from fairtone.frontends import LABELS
from fairtone.io.runs import Run
from fairtone.stats.estimates import Estimate
from fairtone.stats.gaps import MetricGaps
from fairtone.stats.grouping import EACH_CLIP, read_grouping
from fairtone.stats.metric import Metric, mean_of
from fairtone.stats.table import SYSTEM, ScoreTable, SideBySide
from fairtone.wording import counted, listed

# No attribute of a corpus has a capital.
SEED, CLIP = "Seed", "Clip"
MEL = "mel"
"""The baseline of every study of front-ends."""
CONFOUNDS = "confounds"
"""The code of the caveat that says what else sets a corpus's groups apart."""
OWN_CONFOUNDS = "If groups differ in speakers, microphones or material, a gap may come from those."
_NO_SPEAKERS = Caveat(
    "no_speakers",
    "The corpus names no speakers, and clips of one speaker are no separate evidence. So there "
    "are no intervals or p-values. They need a column that names the speakers, unless every clip "
    "is declared to be another person's.",
    is_serious=True,
)


@dataclass(frozen=True, eq=False)
class Scores:
    """One metric of several systems, by group. The baseline is the table's first system."""

    table: ScoreTable
    metric: str
    by: str
    """Empty if the clips are not grouped."""
    unit: str
    """What is taken as independent, such as a speaker, a text or a language."""
    remarks: Sequence[Caveat] = ()
    """The caveats that the table alone cannot tell."""

    @cached_property
    def compared(self) -> SideBySide:
        return self.table.against(MEL)

    @cached_property
    def rows(self) -> dict[str, np.ndarray]:
        """Each system's rows of the table, for the clips that every run scored."""
        systems = self.table.systems
        return dict(zip(systems, self.table.shared(systems.values()), strict=True))

    @property
    def baseline(self) -> str:
        return next(iter(self.rows))

    @cached_property
    def first(self) -> MetricGaps:
        """The baseline's scores, for which nothing has to be compared."""
        return self.table.gaps(self.rows[self.baseline])

    @property
    def gaps(self) -> dict[str, MetricGaps]:
        return self.compared.gaps

    @cached_property
    def overall(self) -> dict[str, Estimate]:
        """Each system's score on all clips, for which nothing has to be compared."""
        return {name: self.table.gaps(rows).overall_estimate for name, rows in self.rows.items()}

    @property
    def group_sizes(self) -> dict[str, int]:
        """The number of units in each group that has a score."""
        return {name: self.first.groups[name].size for name in self.first.group_estimates}

    @property
    def gap_reductions(self) -> dict[str, Estimate]:
        """The share of the baseline's gap that each closes. Intervals take that gap as known."""
        changes = self.compared.gap_changes.items()
        return {
            name: (-change).scaled(1 / change.before) for name, change in changes if change.before
        }

    @cached_property
    def caveats(self) -> list[Caveat]:
        return list(self._caveats())

    def _caveats(self) -> Iterator[Caveat]:
        compared, grouping = self.compared, self.table.grouping
        if grouping.can_be_tested:
            units = counted(len(np.unique(grouping.units[self.rows[self.baseline]])), self.unit)
            seeds = ", and over seeds" if max(compared.seeds.values()) > 1 else ""
            yield Caveat("unit", f"95% intervals are over {units}, taken as independent{seeds}.")
            if lone := [group for group, size in self.group_sizes.items() if size == 1]:
                text = f"One {self.unit} gives no interval and no test: {listed(lone)}."
                yield Caveat("small_groups", text)
        else:
            yield _NO_SPEAKERS
        if compared.left_out_clips:
            text = (
                f"Only the {compared.clips:,} clips that every run scored are compared. That "
                f"leaves out {compared.left_out_clips:,}."
            )
            yield Caveat("unlike_clips", text)
        yield from self.remarks


def label(system: str) -> str:
    """Return a front-end's label, or any other system's own name."""
    return LABELS.get(system, system)


def these_voices(count: int) -> Caveat:
    """For intervals that are over what a few speakers say, and not over speakers."""
    whom = "this speaker" if count == 1 else f"these {count:,} speakers"
    return Caveat("voices", f"The intervals hold for {whom} alone.")


def read_scores(
    runs: Sequence[Run], systems: Sequence[str], name: str = "results"
) -> pd.DataFrame:
    """Join one table of every run, bundled or the user's. ``systems`` has a name for each run."""
    keys = zip(systems, runs, strict=True)
    return joined({(system, run.record["seed"]): run.table(name) for system, run in keys})


def joined(tables: dict[tuple[str, int], pd.DataFrame | None]) -> pd.DataFrame:
    """Make a study's rows from the table of each system and seed."""
    rows = pd.concat(tables, names=[SYSTEM, SEED]).reset_index([SYSTEM, SEED])
    # One run may lack a column of another's corpus.
    rows = rows.fillna(dict.fromkeys(rows.select_dtypes(exclude="number"), ""))
    rows = rows.reset_index(drop=True)
    return rows.assign(**{CLIP: rows.groupby(["corpus", "split", "audio"], sort=False).ngroup()})


def score_table(
    rows: pd.DataFrame,
    metric: Metric,
    by: Sequence[str] = (),
    unit: str | None = None,
    *,
    needs_speakers: bool = True,
) -> ScoreTable:
    """Group a study's rows by the columns ``by``, or not at all.

    ``unit`` is the column whose values are independent, by default the speakers'. A clip that
    names none counts as a person only if ``unit`` is 'clip', or without ``needs_speakers``.
    """
    _, first_rows, places = np.unique(rows[CLIP], return_index=True, return_inverse=True)
    clips = rows.iloc[first_rows].drop(columns=[SYSTEM, SEED, CLIP])
    if not by:
        clips, by = clips.assign(Everyone="all"), ["Everyone"]
    grouping = replace(
        read_grouping(clips, by, unit).take(places),
        seeds=rows[SEED].to_numpy(),
        are_clips_independent=unit == EACH_CLIP or not needs_speakers,
    )
    return ScoreTable(rows.reset_index(drop=True), metric, grouping)


def column_table(
    clips: pd.DataFrame, scores: pd.DataFrame, by: Sequence[str], unit: str
) -> ScoreTable:
    """Make the table from a column of ``scores`` for each system, with a row for each clip."""
    places = np.tile(np.arange(len(clips)), scores.shape[1])
    columns = {SYSTEM: scores.columns.repeat(len(clips)), SEED: 0, CLIP: places}
    metric = mean_of(scores.to_numpy(float).ravel("F"))
    return score_table(clips.iloc[places].assign(**columns), metric, by, unit)


def disparate_impact(gaps: MetricGaps) -> float | None:
    """Return the worst group's score over the best's. An error rate is first taken from 1.

    This is the mel-bias paper's ratio. The audit's is the lowest score over the highest.
    """
    scores = np.array([group.value for group in gaps.group_estimates.values()])
    if gaps.lower_is_better:
        scores = 1 - scores
    if gaps.gap is None or scores.max() <= 0:
        return None
    return float(max(scores.min(), 0) / scores.max())
