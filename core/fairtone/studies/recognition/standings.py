"""A benchmark by group: each front-end's scores and gap, and what changes against mel."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from fairtone.errors import InputError, suggest
from fairtone.io.tables import column_key
from fairtone.stats.changes import Side, holm
from fairtone.stats.intervals import interval
from fairtone.studies.recognition.benchmarks import Benchmark
from fairtone.studies.recognition.evidence import ALL_CLIPS, Evidence, evidence_of
from fairtone.studies.tradeoffs.contrasts import Estimate, WeightedContrasts
from fairtone.tasks.text import MIXED
from fairtone.wording import listed

BASELINE = "mel"
_WHOLE = np.ones(1)


@dataclass(frozen=True)
class Standing:
    """One system over its seeds. What cannot be computed is None."""

    seeds: int
    overall: Estimate
    groups: dict[str, Estimate]
    worst_group: str | None = None
    gap: Estimate | None = None
    gap_p_value: float | None = None
    ratio: float | None = None
    """Worst over best. As in the paper, an error rate is first taken from 1."""
    against_mel: Estimate | None = None
    against_mel_p_value: float | None = None
    groups_against_mel: dict[str, Estimate] = field(default_factory=dict)
    gap_against_mel: Estimate | None = None
    gap_against_mel_p_value: float | None = None
    gap_reduction: float | None = None
    """The share of mel's gap that is gone."""

    @property
    def worst(self) -> Estimate | None:
        return None if self.worst_group is None else self.groups[self.worst_group]


@dataclass(frozen=True)
class Standings:
    """Intervals count units and seeds. P-values against mel are Holm-corrected; intervals not."""

    by: str | None
    metric: str
    lower_is_better: bool
    unit: str
    units: dict[str, int]
    """How many each group has."""
    systems: dict[str, Standing]
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


class _Tests(WeightedContrasts):
    def change_p_value(self) -> float | None:
        """Test that the score of a single group is the same under both systems."""
        rise = np.array([[-1.0, 1.0]])
        if not self._can_test:
            return None
        return min(1.0, 2 * min(self._bound(sign * rise, 1).p_below_zero for sign in (1, -1)))

    def gap_p_value(self) -> float | None:
        """Test the second system's gap, for which any pair of groups could have been picked."""
        if not self._can_test:
            return None
        picks, scores = np.eye(2 * self._groups)[self._groups :], self._scores[self._groups :]
        widest = picks[[scores.argmin()]] - picks[[scores.argmax()]]
        pairs = self._groups * (self._groups - 1) / 2
        return min(1.0, 2 * self._bound(widest, pairs).p_below_zero)


def standings(benchmark: Benchmark, by: str | None = None, metric: str | None = None) -> Standings:
    """Group by one of the benchmark's ``groupings``, or by nothing. Its lead metric by default."""
    by = by and _chosen(by, benchmark.groupings, f"{benchmark.name} cannot be grouped by")
    metrics = list(benchmark.metrics)
    metric = _chosen(metric, metrics, f"{benchmark.name} has no metric") if metric else metrics[0]
    evidence = evidence_of(benchmark, by, metric)
    rows = evidence.rows
    sizes = rows[rows["group"] != ""].groupby("group")["unit"].nunique().to_dict()
    groups = list(sizes)

    systems = {name: _standing(evidence, name, groups) for name in benchmark.systems}
    if BASELINE in systems:
        others = [name for name in systems if name != BASELINE]
        compared = [_against_mel(evidence, name, groups, systems) for name in others]
        overall = holm([one.against_mel_p_value for one in compared])
        gaps = holm([one.gap_against_mel_p_value for one in compared])
        for name, one, p_value, gap_p_value in zip(others, compared, overall, gaps, strict=True):
            systems[name] = replace(
                one, against_mel_p_value=p_value, gap_against_mel_p_value=gap_p_value
            )
    notes = _notes(benchmark, metric, evidence, sizes, systems)
    lower_is_better = evidence.scoring.lower_is_better
    return Standings(by, metric, lower_is_better, evidence.unit, sizes, systems, notes)


def _chosen(typed: str, choices: list[str], refusal: str) -> str:
    for choice in choices:
        if column_key(choice) == column_key(typed):
            return choice
    raise InputError(f"{refusal} '{typed}'. {suggest(typed, choices) if choices else ''}".strip())


def _standing(evidence: Evidence, system: str, groups: list[str]) -> Standing:
    whole = evidence.side(system)
    scores = {group: _level(evidence, evidence.side(system, [group])) for group in groups}
    found = Standing(len(whole.seed_scores), _level(evidence, whole), scores)
    if len(groups) < 2:
        return found
    is_error = evidence.scoring.lower_is_better
    merits = {group: 1 - s.value if is_error else s.value for group, s in scores.items()}
    worst, best = min(merits, key=merits.__getitem__), max(merits.values())
    side = evidence.side(system, groups)
    tests = _Tests(side, side)
    return replace(
        found,
        worst_group=worst,
        gap=tests.gap().within(0, _reach(evidence)),
        gap_p_value=tests.gap_p_value(),
        ratio=max(merits[worst], 0) / best if best > 0 else None,
    )


def _level(evidence: Evidence, side: Side) -> Estimate:
    """Count seeds, but be no narrower than an audit, whose interval leans away from 0 and 1."""
    found = _Tests(side, side).level(_WHOLE)
    audited = interval(side.tallies[0], evidence.scoring.scale) or ()
    ends = [end for end in (found.low, found.high, *audited) if end is not None]
    if not ends:
        return found
    return Estimate(found.value, min(ends), max(ends)).within(0, _reach(evidence))


def _against_mel(
    evidence: Evidence, system: str, groups: list[str], systems: dict[str, Standing]
) -> Standing:
    reach = _reach(evidence)
    whole = _Tests(evidence.side(BASELINE), evidence.side(system))
    within = {
        group: _Tests(evidence.side(BASELINE, [group]), evidence.side(system, [group]))
        for group in groups
        if groups != [ALL_CLIPS]
    }
    found = replace(
        systems[system],
        against_mel=whole.change(_WHOLE).within(-reach, reach),
        against_mel_p_value=whole.change_p_value(),
        groups_against_mel={
            group: tests.change(_WHOLE).within(-reach, reach) for group, tests in within.items()
        },
    )
    if len(groups) < 2:
        return found
    gap = _Tests(evidence.side(BASELINE, groups), evidence.side(system, groups)).gap_change()
    return replace(
        found,
        gap_against_mel=Estimate.of_change(gap.within(reach)),
        gap_against_mel_p_value=gap.p_value,
        gap_reduction=-gap.change / gap.before if gap.before else None,
    )


def _reach(evidence: Evidence) -> float:
    """Two singers give an interval far wider than a fraction can move. Errors have no limit."""
    return np.inf if evidence.scoring.lower_is_better else 1.0


def _notes(
    benchmark: Benchmark,
    metric: str,
    evidence: Evidence,
    sizes: dict[str, int],
    systems: dict[str, Standing],
) -> tuple[str, ...]:
    has_seeds = any(one.seeds > 1 for one in systems.values())
    notes = [f"95% intervals are by {evidence.unit}{' and seed' * has_seeds}."]
    notes += evidence.notes
    if lone := [group for group, size in sizes.items() if size == 1]:
        notes.append(f"One {evidence.unit} gives no interval and no test: {listed(lone)}.")
    if benchmark.is_trained and (once := [n for n, one in systems.items() if one.seeds == 1]):
        notes.append(f"One seed leaves out the luck of training: {listed(once)}.")
    if metric == MIXED:
        notes.append(
            f"{MIXED} counts characters for tonal languages and words for the others, as the "
            "paper does. A gap is then partly one of units, so see CER too."
        )
    return (*notes, *benchmark.remarks)
