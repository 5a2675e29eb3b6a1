"""What an audit finds. ``None`` always means that a figure cannot be computed."""

from dataclasses import asdict, dataclass, field
from typing import Any

from fairtone.corpus.groups import UNKNOWN

ALPHA = 0.05
FEMALE = frozenset({"f", "female", "females", "woman", "women"})
MALE = frozenset({"m", "male", "males", "man", "men"})


@dataclass(frozen=True)
class GroupScore:
    """A group's score over its scored clips, with a 95% interval over speakers."""

    score: float | None
    low: float | None
    high: float | None
    clips: int
    speakers: int | None


@dataclass(frozen=True)
class Evidence:
    """What the speakers can show about the gap."""

    p_value: float
    """Of the hypothesis that all groups with two or more speakers are alike."""
    clearest_pair: tuple[str, str]
    """The worse and the better group of the comparison that gave `p_value`."""
    gap_p_value: float | None
    """Of the worst group being worse than the best, corrected for all pairs as `p_value` is."""
    detectable_gap: float | None
    """The smallest gap between the worst and the best group that would be significant."""
    speakers_needed: int | None
    """Speakers a group that would find a gap of the observed size four times in five."""


@dataclass(frozen=True)
class MetricGaps:
    """One metric, by group."""

    overall: float | None
    groups: dict[str, GroupScore]
    unknown: GroupScore | None
    """Clips whose group is not known. They count in `overall` and in nothing else."""
    worst_group: str | None
    best_group: str | None
    gap: float | None
    ratio: float | None
    signed_gap: float | None
    evidence: Evidence | None
    is_fraction: bool
    unscored_clips: int
    speaker_scores: dict[str, dict[str, float]] = field(repr=False)
    """Each speaker's own score, by group and then by speaker."""
    lower_is_better: bool = False
    notes: tuple[str, ...] = ()
    """What a reader should know about how the clips were scored."""

    @property
    def worst_score(self) -> float | None:
        return None if self.worst_group is None else self.groups[self.worst_group].score

    @property
    def is_tied(self) -> bool:
        """Whether every group has the same score, so that none is the worst."""
        return self.gap is not None and self.gap < 1e-12

    @property
    def p_value(self) -> float | None:
        return self.evidence.p_value if self.evidence else None

    @property
    def groups_and_unknown(self) -> dict[str, GroupScore]:
        return self.groups | ({UNKNOWN: self.unknown} if self.unknown else {})

    def to_dict(self) -> dict[str, Any]:
        return {
            "overall": self.overall,
            "groups": {name: asdict(group) for name, group in self.groups.items()},
            "unknown": asdict(self.unknown) if self.unknown else None,
            "worst_group": self.worst_group,
            "worst_score": self.worst_score,
            "gap": self.gap,
            "ratio": self.ratio,
            "p_value": self.p_value,
            "signed_gap": self.signed_gap,
            "lower_is_better": self.lower_is_better,
        }


@dataclass(frozen=True)
class Gaps:
    """The result of `fairtone.gaps`: one `MetricGaps` for each metric."""

    metrics: dict[str, MetricGaps]
    by: tuple[str, ...]
    speaker: str | None
    """The speaker column, or ``None`` if clips were taken as independent."""
    clips_without_speaker: int
    speakers_in_several_groups: int

    def to_dict(self) -> dict[str, Any]:
        """Return plain Python values, in the shape that ``--json`` prints."""
        return {"metrics": {name: metric.to_dict() for name, metric in self.metrics.items()}}
