"""One system's scores by group, and the gaps between them. ``None`` means not computable."""

import math
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import stdtrit

from fairtone.corpus.groups import UNKNOWN, male_and_female
from fairtone.stats.adjusted import AdjustedGap, adjusted_gap
from fairtone.stats.estimates import ALPHA, Estimate
from fairtone.stats.grouping import Grouping
from fairtone.stats.intervals import score_with_interval
from fairtone.stats.metric import Jackknife, Metric, Scale
from fairtone.stats.pair_tests import PairTests, pair_tests
from fairtone.wording import listed

POWER = 0.8
_MAX_LISTED_GAPS = 50
_MOST_SPEAKERS = 10**9


@dataclass(frozen=True)
class GroupScore:
    """A group's score over its scored clips, with a 95% interval over speakers."""

    score: float | None
    low: float | None
    high: float | None
    clips: int
    speakers: int | None

    @property
    def size(self) -> int:
        """How many independent pieces of evidence the score rests on."""
        return self.clips if self.speakers is None else self.speakers

    @property
    def estimate(self) -> Estimate | None:
        return None if self.score is None else Estimate(self.score, self.low, self.high)


@dataclass(frozen=True, kw_only=True)
class PairGap(Estimate):
    """The lead of the ``better`` group over the ``worse``."""

    worse: str
    better: str


@dataclass(frozen=True)
class GapTest:
    """What the speakers can show. All of it is corrected for the number of pairs of groups."""

    p_value: float
    """Of the hypothesis that all groups with two or more speakers are alike."""
    gap_p_value: float | None
    """Of the gap between the worst group and the best."""
    detectable_gap: float | None
    """The smallest gap between the worst and the best group that would be significant."""
    pairs: int
    spread: float
    """The standard error that a gap would have with one speaker in each group."""
    df_a_speaker: float
    """The degrees of freedom that a further speaker in each group adds."""

    def speakers_needed(self, gap: float, power: float = POWER) -> int:
        """Return how many speakers each group needs to find a true ``gap`` with that power."""

        def is_enough(speakers: int) -> bool:
            df = max(self.df_a_speaker * (speakers - 1), 1)
            quantiles = stdtrit(df, 1 - ALPHA / 2 / self.pairs) + stdtrit(df, power)
            return quantiles * self.spread <= gap * math.sqrt(speakers)

        return bisect_left(range(_MOST_SPEAKERS), True, lo=2, key=is_enough)


@dataclass(frozen=True)
class MetricGaps:
    """One metric, by group. docs/metrics.md defines each figure."""

    overall: float | None
    groups: dict[str, GroupScore]
    unknown: GroupScore | None
    """Clips whose group is not known. They count in `overall` and in nothing else."""
    is_fraction: bool
    unscored_clips: int
    speaker_scores: dict[str, dict[str, float]] = field(repr=False)
    """Each speaker's own score, by group and then by speaker."""
    lower_is_better: bool = False
    unit: str = ""
    decimals: int = 1
    overall_low: float | None = None
    overall_high: float | None = None
    worst_group: str | None = None
    best_group: str | None = None
    gap: float | None = None
    gap_low: float | None = None
    gap_high: float | None = None
    ratio: float | None = None
    signed_gap: float | None = None
    signed_gap_low: float | None = None
    signed_gap_high: float | None = None
    evidence: GapTest | None = None
    established_gaps: tuple[PairGap, ...] = ()
    """The pairs of groups that differ significantly, from the largest gap down."""
    reference_group: str | None = None
    against_reference: dict[str, Estimate] = field(default_factory=dict)
    """Each other group's score minus the reference group's."""
    small_groups: tuple[str, ...] = ()
    """Those that have too few speakers to count in the gap."""
    adjusted: AdjustedGap | None = field(default=None, compare=False)
    """The best group's lead over the worst, with other columns held equal."""
    caveats: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def worst_score(self) -> float | None:
        return None if self.worst_group is None else self.groups[self.worst_group].score

    @property
    def overall_estimate(self) -> Estimate:
        assert self.overall is not None
        return Estimate(self.overall, self.overall_low, self.overall_high)

    @property
    def group_estimates(self) -> dict[str, Estimate]:
        """Of the groups that have a score."""
        return {name: group.estimate for name, group in self.groups.items() if group.estimate}

    @property
    def gap_estimate(self) -> Estimate | None:
        if self.gap is None:
            return None
        return Estimate(self.gap, self.gap_low, self.gap_high, self.p_value)

    @property
    def widest_gap(self) -> PairGap:
        assert self.gap_estimate and self.worst_group and self.best_group
        return PairGap(**vars(self.gap_estimate), worse=self.worst_group, better=self.best_group)

    @property
    def leading_gap(self) -> PairGap:
        """The largest gap that is established, or if none is, the widest."""
        if self.is_established or not self.established_gaps:
            return self.widest_gap
        return self.established_gaps[0]

    @property
    def signed_gap_estimate(self) -> Estimate | None:
        """Men's score minus women's."""
        if self.signed_gap is None:
            return None
        return Estimate(self.signed_gap, self.signed_gap_low, self.signed_gap_high)

    @property
    def is_tied(self) -> bool:
        """Whether every group has the same score, so that none is the worst."""
        return self.gap is not None and self.gap < 1e-12

    @property
    def p_value(self) -> float | None:
        """The p-value of `gap`. It is below 0.05 exactly when `gap_low` is above zero."""
        return self.evidence.gap_p_value if self.evidence else None

    @property
    def is_established(self) -> bool:
        return self.p_value is not None and self.p_value < ALPHA

    @property
    def groups_and_unknown(self) -> dict[str, GroupScore]:
        return self.groups | ({UNKNOWN: self.unknown} if self.unknown else {})

    def to_dict(self) -> dict[str, Any]:
        figures = (
            "worst_group worst_score best_group gap gap_low gap_high ratio p_value signed_gap"
        )
        return {
            "overall": self.overall,
            "groups": {name: asdict(group) for name, group in self.groups.items()},
            "unknown": asdict(self.unknown) if self.unknown else None,
            **{key: getattr(self, key) for key in figures.split()},
            "any_gap_p_value": self.evidence.p_value if self.evidence else None,
            "established_gaps": [asdict(pair) for pair in self.established_gaps],
            "reference_group": self.reference_group,
            "against_reference": {g: asdict(one) for g, one in self.against_reference.items()},
            "small_groups": list(self.small_groups),
            "lower_is_better": self.lower_is_better,
            "unit": self.unit or None,
            **({"adjusted": self.adjusted.to_dict()} if self.adjusted else {}),
        }


def measure_gaps(metric: Metric, grouping: Grouping, rows: np.ndarray | None = None) -> MetricGaps:
    """Score a system's ``rows`` of a table, all by default, by group, and test the gaps."""
    rows = np.arange(len(metric.is_scored)) if rows is None else rows
    scored = rows[metric.is_scored[rows]]
    parts = grouping.by_group(scored)
    rows_of = {name: part for name, part in parts.items() if metric.has_score(part)}
    samples = {name: grouping.jackknife(metric, part) for name, part in rows_of.items()}
    groups = {n: _group_score(samples.get(n), metric, grouping) for n in grouping.group_names}
    unknown = groups.pop(UNKNOWN, None)
    overall = GroupScore(None, None, None, 0, None)
    if metric.is_slow and metric.has_score(scored):
        overall = replace(overall, score=metric.score(scored))
    elif metric.has_score(scored):
        overall = _group_score(grouping.jackknife(metric, scored), metric, grouping)
    known = [name for name in samples if name != UNKNOWN]
    compared = [name for name in known if groups[name].size >= grouping.min_speakers]
    caveats = {**metric.caveats, **metric.group_caveats({n: rows_of[n] for n in compared})}
    if undefined := [name for name, part in parts.items() if len(part) and name not in rows_of]:
        caveats["undefined"] = f"A metric is not defined for the clips of {listed(undefined)}."
    gaps = MetricGaps(
        overall=overall.score,
        overall_low=overall.low,
        overall_high=overall.high,
        groups=groups,
        unknown=unknown,
        is_fraction=metric.scale is not Scale.OTHER,
        unscored_clips=len(rows) - len(scored),
        speaker_scores={
            name: _own_scores(samples[name], grouping.speakers.names) if name in samples else {}
            for name in grouping.group_names
        },
        lower_is_better=metric.lower_is_better,
        unit=metric.unit,
        decimals=metric.decimals,
        reference_group=grouping.reference_group,
        small_groups=tuple(name for name in known if name not in compared),
        caveats=caveats,
        **_gaps({name: samples[name] for name in compared}, metric, grouping.reference_group),
    )
    if not grouping.held or gaps.gap is None:
        return gaps
    worst, best = gaps.widest_gap.worse, gaps.widest_gap.better
    rising = (best, worst) if metric.lower_is_better else (worst, best)
    pairs = gaps.evidence.pairs if gaps.evidence else 1
    adjusted = adjusted_gap(metric, grouping, {n: rows_of[n] for n in rising}, comparisons=pairs)
    return replace(gaps, adjusted=adjusted)


def _gaps(samples: dict[str, Jackknife], metric: Metric, reference: str | None) -> dict[str, Any]:
    """Return the fields of `MetricGaps` that compare groups."""
    sign = -1 if metric.lower_is_better else 1
    ranked = sorted(samples, key=lambda name: sign * samples[name].score)
    if not ranked:
        return {}
    found: dict[str, Any] = {"worst_group": ranked[0], "best_group": ranked[-1]}
    if len(ranked) == 1:
        return found
    lowest, highest = sorted(samples[ranked[end]].score for end in (0, -1))
    found["ratio"] = lowest / highest if lowest >= 0 and highest > 0 else None

    tested = [name for name in ranked if samples[name].can_be_tested]
    tests = pair_tests([samples[name] for name in tested]) if len(tested) > 1 else None
    pairs = len(tested) * (len(tested) - 1) // 2

    def difference(first: str, second: str, comparisons: int) -> Estimate:
        if tests is None or first not in tested or second not in tested:
            return Estimate(samples[first].score - samples[second].score)
        pair = tested.index(first), tested.index(second)
        return metric.scale.limit(tests.estimate(pair, comparisons))

    def lead(worse: str, better: str) -> PairGap:
        higher, lower = (worse, better) if metric.lower_is_better else (better, worse)
        return PairGap(**asdict(difference(higher, lower, pairs)), worse=worse, better=better)

    gap = lead(ranked[0], ranked[-1])
    found |= {"gap": highest - lowest, "gap_low": gap.low, "gap_high": gap.high}
    if genders := male_and_female(ranked):
        signed = difference(*genders, 1)
        found |= {
            "signed_gap": signed.value,
            "signed_gap_low": signed.low,
            "signed_gap_high": signed.high,
        }
    if reference in samples:
        found["against_reference"] = {
            name: difference(name, reference, len(tested) - 1)
            for name in samples
            if name != reference
        }
    if tests:
        # The groups are ranked, so above the diagonal the row's group is the worse one.
        worse, better = np.nonzero(np.triu(tests.p_value * pairs < ALPHA, 1))
        largest = np.argsort(-np.abs(tests.difference[worse, better]), stable=True)
        found["established_gaps"] = tuple(
            lead(tested[worse[at]], tested[better[at]]) for at in largest[:_MAX_LISTED_GAPS]
        )
        found["evidence"] = _gap_test(tests, gap, {name: samples[name] for name in tested})
    return found


def _gap_test(tests: PairTests, gap: PairGap, samples: dict[str, Jackknife]) -> GapTest:
    names = list(samples)
    worse, better = np.triu_indices(len(names), 1)
    detectable_gap = None
    if gap.low is not None:
        margin = tests.estimate((names.index(gap.worse), names.index(gap.better)), len(worse))
        detectable_gap = margin.value - (margin.low or 0)
    # Every pair tells of the spread, and not only the two groups that came out furthest apart.
    sizes = np.array([sample.size for sample in samples.values()])
    speakers = 2 / (1 / sizes[worse] + 1 / sizes[better])
    errors, df = tests.standard_error[worse, better], np.nan_to_num(tests.df[worse, better], nan=1)
    df = np.minimum(df, sizes[worse] + sizes[better])
    return GapTest(
        p_value=min(float(tests.p_value[worse, better].min()) * len(worse), 1.0),
        gap_p_value=gap.p_value,
        detectable_gap=detectable_gap,
        pairs=len(worse),
        spread=math.sqrt(np.average(errors**2 * speakers, weights=df)),
        df_a_speaker=min(float(df.sum() / np.sum(speakers - 1)), 2),
    )


def _group_score(sample: Jackknife | None, metric: Metric, grouping: Grouping) -> GroupScore:
    if sample is None:
        return GroupScore(None, None, None, 0, 0 if grouping.speaker else None)
    score = score_with_interval(sample, metric.scale)
    score = score.within(metric.lowest_score, metric.highest_score)
    speakers = sample.size if grouping.speaker else None
    return GroupScore(score.value, score.low, score.high, sample.clips, speakers)


def _own_scores(sample: Jackknife, names: list[str]) -> dict[str, float]:
    has_score = (sample.weights > 0) & np.isfinite(sample.own_scores)
    is_named = (sample.speakers < len(names)) & has_score
    codes, scores = sample.speakers[is_named].tolist(), sample.own_scores[is_named].tolist()
    return {names[code]: score for code, score in zip(codes, scores, strict=True) if names[code]}
