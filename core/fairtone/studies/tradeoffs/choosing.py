"""The paper's rule on validation data: the fairest point with U > U0 - δ."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairtone.errors import InputError, suggest
from fairtone.studies.tradeoffs.plane import Plane
from fairtone.studies.tradeoffs.points import Point
from fairtone.studies.tradeoffs.sweep import Basis

PAPER_TOLERANCES_POINTS = (2.0, 5.0)
RESAMPLES = 2000
CLEAR_SHARE = 0.8
# Differences in the last bits of a float must not break a tie.
_DECIMALS = 10


@dataclass(frozen=True)
class Choice:
    point: Point
    tolerance_points: float
    lift: str | None
    """For women and men, the group whose deficit the rule closes."""
    eligible: tuple[Point, ...]
    win_shares: dict[str, float]
    """By name from the largest, or empty if a group's one speaker cannot be resampled."""

    @property
    def win_share(self) -> float | None:
        return self.win_shares.get(self.point.name, 0) if self.win_shares else None

    @property
    def is_clear(self) -> bool:
        return (self.win_share or 0) >= CLEAR_SHARE


@dataclass(frozen=True, eq=False)
class Chooser:
    """Holds the resampled scores, so that another tolerance costs almost nothing."""

    plane: Plane

    def __post_init__(self) -> None:
        if self.plane.basis.split != "valid":
            raise ValueError("Models are chosen on the valid split alone.")

    def choose(self, tolerance_points: float, lift: str | None = None) -> Choice:
        """``lift`` is by default the group that the unmitigated model serves worse."""
        plane = self.plane
        if not 0 <= tolerance_points <= 100:
            raise InputError(f"The tolerance is {tolerance_points:g}. Give 0 to 100 points.")
        if lift is not None and plane.signs is None:
            raise InputError("A group to lift can be named only among women and men. Name none.")
        if lift is not None and lift not in plane.groups:
            raise InputError(f"There is no group '{lift}' to lift. {suggest(lift, plane.groups)}")
        lift = None if plane.signs is None else lift or plane.worst_group
        utility, fairness = self._figures
        slack = utility - utility[:, :1] + tolerance_points / 100
        is_eligible = slack.round(_DECIMALS) > 0
        is_eligible[:, 0] = True
        merit = np.where(is_eligible, plane.merit(fairness, lift).round(_DECIMALS), -np.inf)
        is_fairest = merit == merit.max(axis=1, keepdims=True)
        winners = np.where(is_fairest, utility.round(_DECIMALS), -np.inf).argmax(axis=1)
        wins = np.bincount(winners[1:], minlength=len(plane.points))
        return Choice(
            point=plane.points[winners[0]],
            tolerance_points=tolerance_points,
            lift=lift,
            eligible=tuple(plane.points[at] for at in np.flatnonzero(is_eligible[0])),
            win_shares={
                plane.points[at].name: float(wins[at] / wins.sum())
                for at in np.argsort(-wins, stable=True)
                if wins[at]
            },
        )

    @cached_property
    def _figures(self) -> tuple[np.ndarray, np.ndarray]:
        """U and F as (samples, points). The first sample is the data as they are."""
        plane = self.plane
        _, firsts, seats = np.unique(plane.clips.units, return_index=True, return_inverse=True)
        weights = np.ones((1, len(firsts)))
        if min(plane.speaker_counts.values()) > 1:
            weights = np.vstack([weights, _resampled(plane.clips.groups.codes[firsts])])
        means = []
        for rows in (np.arange(len(seats)), *plane.group_rows):
            totals = np.zeros((len(firsts), len(plane.points)))
            np.add.at(totals, seats[rows], plane.mean_scores[:, rows].T)
            sizes = weights @ np.bincount(seats[rows], minlength=len(firsts))
            means.append(weights @ totals / np.where(sizes > 0, sizes, np.nan)[:, None])
        fairness = plane.fairness(np.stack(means[1:], axis=-1))
        # Where speakers belong to several groups, a resample may miss a group altogether.
        is_whole = ~np.isnan(fairness).any(axis=1)
        return means[0][is_whole], fairness[is_whole]


def preferred_basis(bases: Sequence[Basis], reported: Basis | None) -> Basis | None:
    """Prefer real labels, then the reported metric, then the reported corpus."""

    def rank(basis: Basis) -> tuple[bool, ...]:
        if reported is None:
            return (basis.is_model_labelled,)
        is_elsewhere = basis.corpora != reported.corpora
        return basis.is_model_labelled, basis.metric != reported.metric, is_elsewhere

    return min(bases, key=rank, default=None)


def _resampled(group_of_speaker: np.ndarray) -> np.ndarray:
    """Return (resamples, speakers) weights, drawn within each group.

    Drawing n - 1 of n speakers (Rao and Wu's bootstrap) gives a mean its true variance. Drawing n
    would halve it for two speakers, and make every choice look surer than it is.
    """
    rng, weights = np.random.default_rng(0), np.ones((RESAMPLES, len(group_of_speaker)))
    for group in np.unique(group_of_speaker):
        members = np.flatnonzero(group_of_speaker == group)
        if (count := len(members)) > 1:
            draws = rng.multinomial(count - 1, np.full(count, 1 / count), RESAMPLES)
            weights[:, members] = draws * count / (count - 1)
    return weights
