"""Scores by group, and the gaps between them, from a table of one row a clip."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairtone.errors import InputError
from fairtone.fairness import columns
from fairtone.fairness.bins import with_bins
from fairtone.fairness.columns import Labels
from fairtone.fairness.comparison import SpeakerMeans, compare
from fairtone.fairness.intervals import interval
from fairtone.fairness.records import FEMALE, MALE, UNKNOWN, Gaps, GroupScore, MetricGaps


def gaps(
    dataframe: pd.DataFrame,
    by: str | Sequence[str],
    score: str | Sequence[str],
    speaker: str | None = None,
) -> Gaps:
    """Compare a system's scores between groups, with the speaker as the unit of evidence.

    Parameters
    ----------
    dataframe
        One row a clip.
    by
        The column to group by, or several for their intersections. Clips with an empty value
        are counted apart, as unknown.
    score
        The column of scores, or several. Higher is better. An empty score is left out.
    speaker
        The column that says who speaks or sings; by default ``speaker``, if the table has one.
        Without it, clips are taken as independent.

    Raises
    ------
    InputError
        If a column is missing, a score is not a number, or no clip has a group.

    Examples
    --------
    >>> clips = pd.DataFrame({"gender": ["f", "f", "m", "m"], "f1": [1.0, 0.5, 0.5, 0.5]})
    >>> gaps(clips, by="gender", score="f1").metrics["f1"].gap
    0.25
    """
    if not isinstance(dataframe, pd.DataFrame):
        raise InputError(
            f"The table must be a pandas DataFrame, not {type(dataframe).__name__}. "
            "Make one with pandas.DataFrame or pandas.read_csv."
        )
    if not len(dataframe):
        raise InputError("The table has no rows. It needs one row for each clip.")
    dataframe, attributes = with_bins(dataframe, columns.column_names(by, "by"))
    groups = columns.read_groups(dataframe, attributes)
    if speaker is None:
        speaker = columns.default_speaker_column(dataframe)
    speakers = Labels(np.full(len(dataframe), -1), [])
    if speaker is not None:
        speakers = columns.read_labels(dataframe, speaker)

    return Gaps(
        metrics={
            name: _measure(columns.read_scores(dataframe, name), groups, speakers)
            for name in columns.column_names(score, "score")
        },
        by=tuple(attributes),
        speaker=speaker if speakers.names else None,
        clips_without_speaker=int(np.sum(speakers.codes < 0)),
        speakers_in_several_groups=_count_in_several_groups(groups, speakers),
    )


def _measure(scores: np.ndarray, groups: Labels, speakers: Labels) -> MetricGaps:
    scored = scores[~np.isnan(scores)]
    is_fraction = bool(np.all((scored >= 0) & (scored <= 1)))
    is_binary = bool(np.all((scored == 0) | (scored == 1)))

    results, means = {}, {}
    for name, (codes, totals, clips) in _sum_by_speaker(scores, groups, speakers).items():
        bounds = interval(totals, clips, is_fraction=is_fraction, is_binary=is_binary)
        low, high = bounds or (None, None)
        results[name] = GroupScore(
            score=float(totals.sum() / clips.sum()) if len(codes) else None,
            low=low,
            high=high,
            clips=int(clips.sum()),
            speakers=len(codes) if speakers.names else None,
        )
        means[name] = SpeakerMeans(codes, totals / clips)

    unknown = results.pop(UNKNOWN, None)
    score_of = {name: group.score for name, group in results.items() if group.score is not None}
    ranked = sorted(score_of, key=score_of.__getitem__)
    gap = ratio = evidence = None
    if len(ranked) > 1:
        worst_score, best_score = score_of[ranked[0]], score_of[ranked[-1]]
        gap = best_score - worst_score
        ratio = worst_score / best_score if worst_score >= 0 and best_score > 0 else None
        evidence = compare({name: means[name] for name in ranked}, ranked[0], ranked[-1], gap)
    return MetricGaps(
        overall=float(scored.mean()) if len(scored) else None,
        groups=results,
        unknown=unknown,
        worst_group=ranked[0] if ranked else None,
        best_group=ranked[-1] if ranked else None,
        gap=gap,
        ratio=ratio,
        signed_gap=_signed_gap(score_of),
        evidence=evidence,
        is_fraction=is_fraction,
        unscored_clips=len(scores) - len(scored),
        speaker_scores={name: _by_name(group, speakers.names) for name, group in means.items()},
    )


def _sum_by_speaker(
    scores: np.ndarray, groups: Labels, speakers: Labels
) -> dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Return each group's speakers, with the total score and the scored clips of each."""
    names = groups.names + ([UNKNOWN] if np.any(groups.codes < 0) else [])
    group = np.where(groups.codes < 0, len(groups.names), groups.codes)
    # A clip with no speaker stands for a speaker of its own.
    stride = len(speakers.names) + len(scores)
    speaker = np.where(speakers.codes < 0, np.arange(len(speakers.names), stride), speakers.codes)
    is_scored = ~np.isnan(scores)
    cells, cell_of_clip, clips = np.unique(
        (group * stride + speaker)[is_scored], return_inverse=True, return_counts=True
    )
    totals = np.bincount(cell_of_clip, weights=scores[is_scored])
    edges = np.searchsorted(cells, np.arange(len(names) + 1) * stride)
    return {
        name: (cells[start:stop] % stride, totals[start:stop], clips[start:stop])
        for name, start, stop in zip(names, edges[:-1], edges[1:], strict=True)
    }


def _by_name(group: SpeakerMeans, names: list[str]) -> dict[str, float]:
    is_named = group.speakers < len(names)
    named = zip(group.speakers[is_named].tolist(), group.means[is_named].tolist(), strict=True)
    return {names[code]: mean for code, mean in named}


def _signed_gap(score_of: dict[str, float]) -> float | None:
    """F = male - female (Gu, Zeng and Wang 2023), if exactly one group is named as each."""
    female = [score for name, score in score_of.items() if name.casefold() in FEMALE]
    male = [score for name, score in score_of.items() if name.casefold() in MALE]
    return male[0] - female[0] if len(female) == len(male) == 1 else None


def _count_in_several_groups(groups: Labels, speakers: Labels) -> int:
    is_known = (groups.codes >= 0) & (speakers.codes >= 0)
    cells = pd.unique((speakers.codes * len(groups.names) + groups.codes)[is_known])
    return int(np.sum(np.bincount(cells // len(groups.names)) > 1))
