"""The utility U and the fairness F of every point of a sweep (Gu, Zeng and Wang 2023).

U is the mean score of all clips. For women and men, F is men's score minus women's. For any other
groups it is the worst group's score minus the best's, so it is never above zero.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fairtone.corpus.groups import male_and_female
from fairtone.errors import Caveat, InputError, suggest
from fairtone.io.files import read_record
from fairtone.io.folders import bundled
from fairtone.mitigation.catalogue import UNMITIGATED
from fairtone.stats.changes import MAX_GROUPS
from fairtone.stats.estimates import Change, Estimate
from fairtone.stats.systems import Comparison, compare_pair
from fairtone.stats.table import SideBySide
from fairtone.studies.catalogue import Places
from fairtone.studies.scores import SEED, Scores, score_table
from fairtone.studies.systems import System
from fairtone.studies.tradeoffs.sweep import (
    Evaluation,
    Sweep,
    evaluations,
    find_evaluation,
    hint,
    preferred_evaluation,
    reported_evaluations,
)
from fairtone.wording import listed

FORMAT_VERSION = 1
DECIMALS = 10
"""Differences in the last bits of a float must not break a tie."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Tradeoff(Scores):
    """A sweep's points on one set of clips."""

    study: Sweep
    evaluation: Evaluation
    points: dict[str, System]
    lift: str | None = None
    """Of women and men, the group whose deficit counts. By default it is the worse served."""

    @cached_property
    def compared(self) -> SideBySide:
        # Runs with one seed draw the same random numbers, so they share much of their luck.
        # Other data chose the point to keep, so its change needs no correction.
        return self.table.against(self.baseline, pair_seeds=True, corrected=False)

    @property
    def has_unmitigated(self) -> bool:
        return self.points[self.baseline].method == UNMITIGATED

    @cached_property
    def at_chance(self) -> list[str]:
        return self.study.unlearned(self.table)

    @property
    def sound_points(self) -> list[str]:
        """Only these can be recommended: they learned the task, and in every run."""
        points = self.points.items()
        return [name for name, one in points if not one.collapsed and name not in self.at_chance]

    @cached_property
    def genders(self) -> tuple[str, str] | None:
        """The names of the men's and the women's group, or None if the groups are any others."""
        return male_and_female(list(self.group_sizes)) if len(self.group_sizes) == 2 else None

    @property
    def worst_group(self) -> str:
        """The group that the baseline serves worst."""
        assert self.first.worst_group
        return self.first.worst_group

    @property
    def lifted(self) -> str | None:
        return (self.lift or self.worst_group) if self.genders else None

    @cached_property
    def published(self) -> pd.DataFrame:
        """The paper's points for this metric and this test set, if it has any."""
        rows = published_points()[0]
        if not self.genders or f"{self.metric} U" not in rows:
            return rows[:0]
        return rows[rows["test"].str.lower() == self.evaluation.corpus.lower()]

    @cached_property
    def probes(self) -> dict[str, dict[str, Any]]:
        """The ``measures.probe`` of each point that has one, with its mean ``score``."""
        found = {}
        for name, point in self.points.items():
            measures = [run.record.get("measures", {}) for run in point.runs.values()]
            probes = [one.get("probe", {}).get(self.by) for one in measures]
            if probes := [probe for probe in probes if probe and probe["score"] is not None]:
                found[name] = probes[0] | {"score": fmean(probe["score"] for probe in probes)}
        return found

    def seeds(self, point: str) -> list[int]:
        return np.unique(self.table.frame[SEED].to_numpy()[self.rows[point]]).tolist()

    def change(self, point: str) -> Comparison | None:
        """Compare one point with the baseline, which is quicker than `compared`."""
        if point == self.baseline or point not in self.points:
            return None
        table, rows = self.table, {name: self.rows[name] for name in (self.baseline, point)}
        return compare_pair(table.metric, table.grouping, rows, pair_seeds=True, every_group=True)

    def utility(self, point: str) -> Estimate:
        return self.gaps[point].overall_estimate

    def fairness(self, point: str) -> Estimate:
        gaps = self.gaps[point]
        if self.genders and gaps.signed_gap_estimate:
            return gaps.signed_gap_estimate
        return -(gaps.gap_estimate or Estimate(0))

    def utility_change(self, point: str) -> Estimate:
        return self.compared.overall_changes.get(point, Estimate(0))

    def fairness_change(self, point: str) -> Estimate:
        if not (change := self.compared.by_candidate.get(point)):
            return Estimate(0)
        return change.signed_gap if self.genders and change.signed_gap else -change.gap

    def group_changes(self, point: str) -> dict[str, Change]:
        if change := self.compared.by_candidate.get(point):
            return change.group_changes
        scores = self.first.group_estimates.items()
        return {name: Change(0, before=score.value, after=score.value) for name, score in scores}

    def objective(self, fairness: np.ndarray) -> np.ndarray:
        """Return min(F, 0), which the paper maximises. To lift women, F is mirrored."""
        is_mirrored = self.genders and self.lifted == self.genders[1]
        return np.minimum(-fairness if is_mirrored else fairness, 0)

    def pareto_front(self) -> list[str]:
        """Return the sound points that none beats in both U and `objective`, from the lowest U."""
        names = self.sound_points
        utility = np.array([self.utility(name).value for name in names])
        objective = self.objective(np.array([self.fairness(name).value for name in names]))
        places = np.column_stack([utility, objective]).round(DECIMALS)
        is_beaten = [
            ((places >= at).all(axis=1) & (places > at).any(axis=1)).any() for at in places
        ]
        return [names[at] for at in np.argsort(utility, stable=True) if not is_beaten[at]]

    def _caveats(self) -> Iterator[Caveat]:
        if not self.has_unmitigated:
            text = (
                f"No unmitigated run has finished, so changes are from {self.baseline}. "
                "Wait for one, or train one with the method ERM and add its runs."
            )
            yield Caveat("no_baseline", text, is_serious=True)
        if self.evaluation.is_model_labelled:
            yield Caveat(
                "model_labelled",
                f"The notes of {self.evaluation.corpus} are model-labelled, so {self.metric} "
                "measures agreement with that model.",
            )
        yield from super()._caveats()
        if len(self.points) > 2 and self.table.grouping.can_be_tested:
            yield Caveat(
                "uncorrected",
                f"Intervals are not corrected for the {len(self.points) - 1} comparisons: about "
                "one in twenty leaves out zero by chance. Do not pick a point by its test scores.",
            )
        yield from self.study.caveats(self.table.frame, self.compared.seeds, self.at_chance)


class Analysis(NamedTuple):
    by: tuple[str, ...]
    reported: Tradeoff
    """On the test data, or on the valid data if the sweep scored no test split."""
    valid: Tradeoff | None
    """None if no valid split has two groups."""


def analyse(
    sweep: Sweep,
    by: list[str] | None = None,
    report_on: Evaluation | str = "",
    choose_on: Evaluation | str = "",
    baseline: str | None = None,
    speaker: str | None = None,
    lift: str | None = None,
) -> Analysis:
    """Measure a sweep's trade-off on the data to report on, and on the data to choose on.

    Parameters
    ----------
    sweep
        The runs, from `read_sweep`.
    by
        The columns to group by; the sweep's ``default_grouping`` by default.
    report_on
        One of `reported_evaluations`, or its ``[CORPUS][:METRIC]``; the first by default.
    choose_on
        The same, on the valid split; `preferred_evaluation` by default.
    baseline
        The name of the unmitigated point to compare with, if there are several.
    speaker
        The column that names the speakers, or 'clip' if every clip is another person's.
    lift
        Of women and men, the group whose deficit is to be closed; the worse served by default.
    """
    groups = tuple(by or [sweep.default_grouping])
    if (tested := find_evaluation(reported_evaluations(sweep, groups), report_on)) is None:
        raise InputError(
            f"No valid or test split of these runs has scores for two groups of "
            f"{' and '.join(groups)}. {hint(groups[0], sweep.groupings)}"
        )
    if (baseline := baseline or sweep.baselines[0]) not in sweep.baselines:
        advice = suggest(baseline, sweep.baselines)
        raise InputError(f"'{baseline}' is no unmitigated point. {advice}")
    valid = evaluations(sweep, "valid", groups)
    chosen = (
        find_evaluation(valid, choose_on) if choose_on else preferred_evaluation(valid, tested)
    )
    options = groups, baseline, speaker, lift
    reported = _measure(sweep, tested, *options)
    to_choose_on = _measure(sweep, chosen, *options) if chosen else None
    genders = (to_choose_on or reported).genders
    if lift and not genders:
        raise InputError("A group to lift can be named only among women and men. Name none.")
    if lift and genders and lift not in genders:
        raise InputError(f"There is no group '{lift}' to lift. {suggest(lift, genders)}")
    return Analysis(groups, reported, to_choose_on)


@lru_cache(maxsize=32)
def _measure(
    sweep: Sweep,
    evaluation: Evaluation,
    by: tuple[str, ...],
    baseline: str,
    speaker: str | None,
    lift: str | None,
) -> Tradeoff:
    metric, rows = sweep.metrics[evaluation.metric], sweep.rows
    is_wanted = (rows["split"] == evaluation.split) & rows["corpus"].isin(evaluation.corpora)
    places = sweep.places(is_wanted.to_numpy() & metric.is_scored)
    if baseline not in places:
        raise InputError(f"{baseline} has no {evaluation}. Choose another corpus or metric.")
    places = {baseline: places[baseline]} | places
    points = {name: sweep.systems[name] for name in places}
    places, remarks = _with_shared_seeds(places, points)
    rows, column = sweep.averaged_rows(places), speaker or "speaker"
    if len(evaluation.corpora) > 1 and column in rows:
        # Two corpora may use one name for different people.
        rows[column] = (rows["corpus"] + "/" + rows[column]).mask(rows[column] == "", "")
    arrays = {key: getattr(metric, key)[rows.index] for key in ("totals", "weights", "is_scored")}
    metric = replace(metric, **arrays)
    table = score_table(rows, metric, by, speaker, needs_speakers=sweep.needs_speakers)
    if (groups := len(table.grouping.groups.names)) > MAX_GROUPS:
        raise InputError(
            f"{', '.join(by)} gives {groups:,} groups, and at most {MAX_GROUPS} can be compared. "
            "Group by another column."
        )
    unit = "speaker" if table.grouping.speaker else "clip"
    scores = table, evaluation.metric, ", ".join(by), unit, remarks
    tradeoff = Tradeoff(*scores, study=sweep, evaluation=evaluation, points=points, lift=lift)
    if len(tradeoff.group_sizes) < 2:
        raise InputError(
            f"The clips of {evaluation.corpus} that every run scored are not of two groups. "
            "Choose another corpus, or runs that were scored on the same clips."
        )
    return tradeoff


def _with_shared_seeds(places: Places, points: dict[str, System]) -> tuple[Places, list[Caveat]]:
    """Keep the seeds that every point has, so that no lucky single run is set against a mean."""
    if not (seeds := [set(places[name]) for name in points if not points[name].has_no_seed]):
        return places, []
    if not (shared := set.intersection(*seeds)):
        text = "No seed is shared by all points, so their distances also hold the luck of a seed."
        return places, [Caveat("unlike_seeds", text)]
    kept = {
        name: {seed: rows[min(rows) if points[name].has_no_seed else seed] for seed in shared}
        for name, rows in places.items()
    }
    if not (others := sorted(set.union(*seeds) - shared)):
        return kept, []
    text = (
        "Every point averages the same seeds. The runs with these are left out until every point "
        f"has them: {listed(list(map(str, others)))}."
    )
    return kept, [Caveat("unlike_seeds", text)]


@cache
def published_points() -> tuple[pd.DataFrame, str]:
    """Return the paper's points in percent, which are of other models and data, and their source.

    Each pair of ``train`` and ``test`` starts with its unmitigated row.
    """
    record = read_record(bundled("assets") / "published" / "paper1.json", FORMAT_VERSION)
    return pd.DataFrame(record["rows"], columns=record["columns"]), record["source"]
