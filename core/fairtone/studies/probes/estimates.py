"""Each front-end's score by group, and its paired difference from mel, through the one audit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairtone.stats import Gaps, MetricGaps, gaps
from fairtone.stats.clips import read_clips
from fairtone.stats.intervals import interval
from fairtone.stats.scoring import Scale, mean_of
from fairtone.stats.systems import MAX_GROUPS, compare_systems
from fairtone.studies.recognition.standings import BASELINE
from fairtone.studies.tradeoffs.contrasts import Estimate


@dataclass(frozen=True)
class FrontendScores:
    """The differences are None for mel itself, and when mel was not run."""

    overall: Estimate
    groups: dict[str, Estimate]
    gap: float | None
    against_mel: Estimate | None = None
    gap_against_mel: Estimate | None = None


Scores = dict[str, FrontendScores]
"""By the name of the front-end."""


def audit_scores(clips: pd.DataFrame, scores: pd.DataFrame, by: Sequence[str], unit: str) -> Gaps:
    """Audit ``scores``, a column a front-end. Each value of ``unit`` is one piece of evidence."""
    # A manifest may well have a column called "bark", and none of its columns has capitals.
    columns = scores.add_prefix("ABX ")
    found = gaps(clips.assign(**columns), by, list(columns), unit)
    return replace(found, metrics=dict(zip(scores, found.metrics.values(), strict=True)))


def estimate(clips: pd.DataFrame, scores: pd.DataFrame, by: Sequence[str], unit: str) -> Scores:
    """Add to `audit_scores` an interval for all clips together, and the differences from mel."""
    clips = clips[list(dict.fromkeys([*by, unit]))]
    by_group = audit_scores(clips, scores, by, unit).metrics
    pooled = audit_scores(clips.assign(Pool="all"), scores, ["Pool"], unit).metrics
    results = {
        name: FrontendScores(_estimates(pooled[name])["all"], _estimates(found), found.gap)
        for name, found in by_group.items()
    }
    if BASELINE not in scores:
        return results
    units = read_clips(clips, by, unit).units
    has_gap = len(results[BASELINE].groups) > 1 and len(by_group[BASELINE].groups) <= MAX_GROUPS
    for name in scores.columns.drop(BASELINE):
        pair = scores[[BASELINE, name]]
        results[name] = replace(
            results[name],
            against_mel=_difference((pair[name] - pair[BASELINE]).to_numpy(), units),
            gap_against_mel=_gap_change(clips, pair, by, unit) if has_gap else None,
        )
    return results


def _estimates(found: MetricGaps) -> dict[str, Estimate]:
    return {
        name: Estimate(group.score, group.low, group.high)
        for name, group in found.groups.items()
        if group.score is not None
    }


def _difference(differences: np.ndarray, units: np.ndarray) -> Estimate:
    scoring = mean_of(differences)
    rows = np.flatnonzero(scoring.is_scored)
    tally = scoring.tally(rows, units[rows])
    # Differences that all happen to be positive are still no fraction, and may span zero.
    if ends := interval(tally, Scale.OTHER):
        return Estimate(tally.score, max(ends[0], -1.0), min(ends[1], 1.0))
    return Estimate(tally.score)


def _gap_change(
    clips: pd.DataFrame, pair: pd.DataFrame, by: Sequence[str], unit: str
) -> Estimate | None:
    both = pd.concat(clips.assign(System=name, Score=pair[name]) for name in pair)
    found = compare_systems(both, by, "Score", "System", speaker=unit).pairs[0]
    # Without all the groups, it would be the change of another gap than the one that is shown.
    if found.left_out_groups:
        return None
    return Estimate.of_change(found.gap)
