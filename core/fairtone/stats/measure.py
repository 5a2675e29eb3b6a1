"""Scores by group, and the gaps between them, from a table of one row a clip."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairtone.corpus.groups import UNKNOWN
from fairtone.stats.clips import Clips, read_clips
from fairtone.stats.comparison import SpeakerMeans, compare
from fairtone.stats.intervals import interval
from fairtone.stats.metrics import read_metrics
from fairtone.stats.records import FEMALE, MALE, Gaps, GroupScore, MetricGaps
from fairtone.stats.scoring import Scale, Scoring, Tally


def gaps(
    dataframe: pd.DataFrame,
    by: str | Sequence[str],
    score: str | Sequence[str] | None = None,
    speaker: str | None = None,
    *,
    lower_is_better: bool = False,
    reference: str | None = None,
    hypothesis: str | None = None,
    label: str | None = None,
    prediction: str | None = None,
) -> Gaps:
    """Compare a system's results between groups, with the speaker as the unit of evidence.

    Parameters
    ----------
    dataframe
        One row a clip.
    by
        The column to group by, or several for their intersections. ``age:3`` makes three bins of
        about equal size, and ``age:18/40/60`` cuts at those edges. Clips with an empty value are
        counted apart, as unknown.
    score
        The column of scores, or several. An empty score is left out. With one of the pairs of
        columns below, it is not needed, and names those of their metrics that are to be kept.
    speaker
        The column that says who speaks or sings; by default ``speaker``, if the table has one.
        Without it, clips are taken as independent.
    lower_is_better
        Whether the scores measure errors, so that the highest group is the worst.
    reference, hypothesis
        Columns of text, which give the metrics ``WER`` and ``CER``.
    label, prediction
        Columns of classes, which give the metrics ``accuracy`` and ``macro-F1``.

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
    clips = read_clips(dataframe, by, speaker)
    metrics = read_metrics(
        dataframe, score, lower_is_better, (reference, hypothesis), (label, prediction)
    )
    rows = np.arange(len(dataframe))
    return clips.result({name: measure(scoring, clips, rows) for name, scoring in metrics.items()})


def measure(scoring: Scoring, clips: Clips, rows: np.ndarray) -> MetricGaps:
    """Score ``rows`` of the table by group."""
    scored = rows[scoring.is_scored[rows]]
    rows_of = {name: part for name, part in clips.by_group(scored).items() if len(part)}
    tallies = {name: scoring.tally(part, clips.units[part]) for name, part in rows_of.items()}
    results = {name: _group_score(tallies.get(name), scoring, clips) for name in clips.group_names}
    unknown = results.pop(UNKNOWN, None)

    score_of = {name: group.score for name, group in results.items() if group.score is not None}
    sign = -1 if scoring.lower_is_better else 1
    ranked = sorted(score_of, key=lambda name: sign * score_of[name])
    gap = ratio = evidence = None
    if len(ranked) > 1:
        lowest, highest = min(score_of.values()), max(score_of.values())
        gap = highest - lowest
        ratio = lowest / highest if lowest >= 0 and highest > 0 else None
        votes = {
            name: SpeakerMeans(tallies[name].speakers, sign * tallies[name].votes)
            for name in ranked
        }
        evidence = compare(votes, ranked[0], ranked[-1], gap)
    return MetricGaps(
        overall=scoring.score(scored) if len(scored) else None,
        groups=results,
        unknown=unknown,
        worst_group=ranked[0] if ranked else None,
        best_group=ranked[-1] if ranked else None,
        gap=gap,
        ratio=ratio,
        signed_gap=_signed_gap(score_of),
        evidence=evidence,
        is_fraction=scoring.scale is not Scale.OTHER,
        unscored_clips=len(rows) - len(scored),
        speaker_scores={
            name: _by_name(tallies[name], clips.speakers.names) if name in tallies else {}
            for name in clips.group_names
        },
        lower_is_better=scoring.lower_is_better,
        notes=(*scoring.notes, *scoring.group_notes({name: rows_of[name] for name in score_of})),
    )


def _group_score(tally: Tally | None, scoring: Scoring, clips: Clips) -> GroupScore:
    if tally is None:
        return GroupScore(None, None, None, 0, 0 if clips.speaker else None)
    low, high = interval(tally, scoring.scale) or (None, None)
    speakers = len(tally.speakers) if clips.speaker else None
    return GroupScore(tally.score, low, high, tally.clips, speakers)


def _by_name(tally: Tally, names: list[str]) -> dict[str, float]:
    is_named = tally.speakers < len(names)
    named = zip(tally.speakers[is_named].tolist(), tally.own[is_named].tolist(), strict=True)
    return {names[code]: score for code, score in named}


def _signed_gap(score_of: dict[str, float]) -> float | None:
    """F = male - female (Gu, Zeng and Wang 2023), if exactly one group is named as each."""
    female = [score for name, score in score_of.items() if name.casefold() in FEMALE]
    male = [score for name, score in score_of.items() if name.casefold() in MALE]
    return male[0] - female[0] if len(female) == len(male) == 1 else None
