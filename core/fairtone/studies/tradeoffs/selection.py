"""Model selection by the paper's rule: the fairest point with U > U0 - δ on validation data."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from fairtone.errors import Caveat, InputError
from fairtone.stats.metric import RatioOfSums
from fairtone.studies.tradeoffs.tradeoff import DECIMALS, Tradeoff
from fairtone.wording import counted

PAPER_TOLERANCES_POINTS = (2.0, 5.0)
RESAMPLES = 2000
CLEAR_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class Selection:
    """The point that the rule picks on the ``valid`` data, and how stable that pick is."""

    valid: Tradeoff
    point: str
    tolerance_points: float
    eligible: tuple[str, ...]
    """The sound points that lose less utility than the tolerance."""
    win_shares: dict[str, float]
    """The share of bootstrap resamples in which each point is picked, from the largest down.

    Points that tie share a win. It is empty if a group has one speaker, who cannot be
    resampled.
    """

    @property
    def win_share(self) -> float | None:
        return self.win_shares.get(self.point, 0) if self.win_shares else None

    @property
    def is_clear(self) -> bool:
        return (self.win_share or 0) >= CLEAR_SHARE

    def caveats(self, reported: Tradeoff) -> Iterator[Caveat]:
        """Say why the choice may not carry over to the ``reported`` data."""
        valid, lift = self.valid, self.valid.lifted
        if valid.evaluation.is_model_labelled:
            text = "The choice rests on model-labelled notes, and shares that model's errors."
            yield Caveat("model_labelled", text)
        if self.win_shares and min(valid.group_sizes.values()) == 2:
            text = f"A group has only two valid {valid.unit}s, so the share of wins is coarse."
            yield Caveat("small_groups", text)
        if valid.genders and lift == valid.genders[1]:
            text = f"The paper's rule raises F, to lift men. It is mirrored here for {lift}."
            yield Caveat("mirrored", text)
        if lift == valid.worst_group and lift != reported.worst_group:
            yield Caveat(
                "gap_changes_sides",
                f"The unmitigated model serves {lift} worse on the valid data and "
                f"{reported.worst_group} on the test data, so the choice may not carry over.",
            )
        shared = len(_speakers(valid) & _speakers(reported))
        if shared and reported.evaluation.split == "test":
            text = f"The valid and test data share {counted(shared, 'speaker')}, which flatters."
            yield Caveat("shared_speakers", text)


def _speakers(tradeoff: Tradeoff) -> set[tuple[str, str]]:
    clips, on = tradeoff.study.clips, tradeoff.evaluation
    clips = clips[(clips["split"] == on.split) & clips["corpus"].isin(on.corpora)]
    pairs = zip(clips["corpus"].tolist(), list(clips.get("speaker", ())), strict=False)
    return {(corpus, speaker) for corpus, speaker in pairs if speaker}


def select_model(valid: Tradeoff, tolerance_points: float) -> Selection | None:
    """Pick the fairest point whose utility is within the tolerance of the unmitigated point's.

    The tolerance is the paper's δ. Return None if there is no unmitigated point, or no sound
    point within it.
    """
    if valid.evaluation.split != "valid":
        raise ValueError("Models are chosen on the valid split alone.")
    if not 0 <= tolerance_points <= 100:
        raise InputError(f"The tolerance is {tolerance_points:g}. Give 0 to 100 points.")
    utility, fairness = _bootstrap(valid)
    is_eligible = (utility - utility[:, :1] + tolerance_points / 100).round(DECIMALS) > 0
    is_eligible[:, 0] = True
    points = list(valid.points)
    is_sound = np.isin(points, valid.sound_points)
    is_eligible &= is_sound
    if not (valid.has_unmitigated and is_eligible[0].any()):
        return None
    objective = np.where(is_eligible, valid.objective(fairness).round(DECIMALS), -np.inf)
    is_fairest = is_sound & (objective == objective.max(axis=1, keepdims=True))
    utility = np.where(is_fairest, utility.round(DECIMALS), -np.inf)
    is_winner = utility == utility.max(axis=1, keepdims=True)
    wins = (is_winner / is_winner.sum(axis=1, keepdims=True))[1:].sum(axis=0)
    return Selection(
        valid=valid,
        point=points[is_winner[0].argmax()],
        tolerance_points=tolerance_points,
        eligible=tuple(points[at] for at in np.flatnonzero(is_eligible[0])),
        win_shares={
            points[at]: float(wins[at] / wins.sum())
            for at in np.argsort(-wins, stable=True)
            if wins[at]
        },
    )


# The resamples are kept, so that trying another tolerance costs almost nothing.
@lru_cache(maxsize=8)
def _bootstrap(valid: Tradeoff) -> tuple[np.ndarray, np.ndarray]:
    """Return U and F, each of shape (samples, points). The first sample is the data as given."""
    grouping, metric, rows = valid.table.grouping, valid.table.metric, valid.rows
    assert isinstance(metric, RatioOfSums)
    first = rows[valid.baseline]
    speakers, first_rows = np.unique(grouping.units[first], return_index=True)
    weights = np.ones((1, len(speakers)))
    if grouping.can_be_tested and min(valid.group_sizes.values()) > 1:
        resamples = _bootstrap_weights(grouping.groups.codes[first[first_rows]])
        weights = np.vstack([weights, resamples])

    def resampled(selections: list[np.ndarray]) -> np.ndarray:
        totals, sizes = np.zeros((2, len(speakers), len(selections)))
        for at, own in enumerate(selections):
            places = np.searchsorted(speakers, grouping.units[own])
            totals[:, at] = np.bincount(places, metric.totals[own], len(speakers))
            sizes[:, at] = np.bincount(places, metric.weights[own], len(speakers))
        sizes = weights @ sizes
        return weights @ totals / np.where(sizes > 0, sizes, np.nan)

    groups, parts = list(valid.group_sizes), [grouping.by_group(own) for own in rows.values()]
    means = np.stack([resampled([part[name] for part in parts]) for name in groups], axis=-1)
    if valid.genders:
        men, women = map(groups.index, valid.genders)
        fairness = means[..., men] - means[..., women]
    else:
        fairness = -np.ptp(means, axis=-1)
    # Where speakers belong to several groups, a resample may miss a group altogether.
    has_every_group = ~np.isnan(fairness).any(axis=1)
    return resampled(list(rows.values()))[has_every_group], fairness[has_every_group]


def _bootstrap_weights(group_of_speaker: np.ndarray) -> np.ndarray:
    """Return weights of shape (resamples, speakers), drawn within each group.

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
