"""Release gates: what a candidate must meet, for a continuous-integration job to enforce.

A gap alone cannot judge a model, since one that fails everyone has none. So whatever limit is set,
the candidate must also be complete, beat chance, and be no worse than its baseline.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import stdtrit

from fairtone.auditing.comparisons import clip_keys
from fairtone.auditing.options import MAX_DROP, MAX_GAP, MIN_RATIO, WORST_SCORE, Options
from fairtone.corpus.groups import ALL_CLIPS, missing_look_alikes, read_answers, read_labels
from fairtone.errors import InputError
from fairtone.stats.changes import paired_change
from fairtone.stats.detection import EER, FNR, FPR, MIN_DCF
from fairtone.stats.estimates import ALPHA, ROUNDING
from fairtone.stats.functions import FunctionMetric
from fairtone.stats.gaps import MetricGaps
from fairtone.stats.grouping import as_numbers
from fairtone.stats.metric import Jackknife, Metric, RatioOfSums, Scale
from fairtone.stats.names import ERROR_RATE_NAME, SHARE_NAME
from fairtone.stats.table import ScoreTable
from fairtone.tasks.classes import MacroF1
from fairtone.tasks.numbers import NumbersTask
from fairtone.wording import counted

if TYPE_CHECKING:
    from fairtone.auditing.result import Result

# A model that gets no more than this right has learned next to nothing, whatever the task.
_LEAST_RIGHT = 0.1
# Fewer speakers cannot show even a large loss, so then the clips have to.
_FEWEST_SPEAKERS = 5
# A loss this large counts if the clips show it, though only some speakers or seeds have it.
_LARGE_LOSS = 0.1
# A loss this large needs no test, unless it is of a handful of one group's clips.
_PLAIN_LOSS, _FEWEST_CLIPS = 0.25, 10
# A threshold can make either rate small, whatever the detector.
_JUDGED_BY = {MIN_DCF: (EER,), FPR: (EER, FPR, FNR), FNR: (EER, FPR, FNR)}
_COIN_TOSS_NAME = re.compile(r"(?<![a-z])(auc|auroc|eer)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Gate:
    """One check of one system. ``check`` is a limit's flag, or what else was checked."""

    check: str
    system: str
    has_passed: bool
    reason: str

    @property
    def text(self) -> str:
        whose = f" for {self.system}" if self.system else ""
        return f"{'Passed' if self.has_passed else 'Failed'} {self.check}{whose}: {self.reason}."


def check_limits(options: Options, whole: float | None, *, has_baseline: bool) -> None:
    """Refuse limits that cannot be meant of scores out of ``whole``, before any slow work."""
    if options.max_drop is not None and not has_baseline:
        raise InputError(
            f"{MAX_DROP} needs a baseline. Give --against, --system, or an old and a new table."
        )
    for flag, limit in options.limits.items():
        is_points = limit > 1 or (limit == 1 and flag != WORST_SCORE)
        if whole == 1 and is_points and flag != MIN_RATIO:
            raise InputError(
                f"{flag} {limit:g} looks like points, but these scores are fractions. "
                f"Write {flag} {limit / 100:g} for {limit:g} points, or for a table's column in "
                "percent, give --unit %."
            )
        if whole == 100 and flag == WORST_SCORE and 0 < limit < 1:
            raise InputError(
                f"{flag} {limit:g} looks like a fraction, but these scores are in percent. "
                f"Write {flag} {100 * limit:g}, or for {limit:g} percent, give --unit %."
            )


def check_gates(result: "Result") -> list[Gate]:
    """Judge the audited model, or every system of a table but the first, which is the baseline."""
    if not result.options.limits:
        return []
    table, rows_of = result.table, result.system_rows
    names = list(rows_of)
    baselines = names[:-1] if result.origin or len(names) == 1 else names[:1]
    whole = None if table.metric.unit else _whole(result.lead_metric, table.metric)
    check_limits(result.options, whole, has_baseline=bool(baselines))
    gates = []
    for name in names[len(baselines) :]:
        rows = rows_of[name]
        checks = list(_limits(result, table.gaps(rows)))
        if lack := _lack(result, name, [rows_of[baseline] for baseline in baselines]):
            checks.append(("the check for missing scores", False, lack))
        if reason := at_chance(result, rows):
            checks.append(("the check against chance", False, reason))
        checks += [_drop(result, rows, baseline) for baseline in baselines]
        gates += [Gate(check, name, has_passed, reason) for check, has_passed, reason in checks]
    return gates


def at_chance(result: "Result", rows: np.ndarray, *, tries_guess: bool = True) -> str:
    """Say why a system's rows are no better than chance, or return '' if they are better."""
    metrics, columns = {result.lead_metric: result.table.metric}, result.columns
    if columns and columns.detection_score and (names := _JUDGED_BY.get(result.lead_metric)):
        metrics = replace(columns, score=names).read(result.clips, result.options.runs)
    reasons = (_at_chance(result, *named, rows, tries_guess) for named in metrics.items())
    return next(filter(None, reasons), "")


def _at_chance(
    result: "Result", name: str, metric: Metric, rows: np.ndarray, tries_guess: bool
) -> str:
    rows = rows[metric.is_scored[rows]]
    if not metric.has_score(rows):
        return ""
    sign, whole = -1 if metric.lower_is_better else 1, _whole(name, metric)
    if isinstance(metric, FunctionMetric):
        return _like_a_shuffle(name, metric, rows)
    if isinstance(result.task, NumbersTask):
        return _like_a_constant(result, rows)
    if whole is None:
        return ""
    sample, margin = _with_margin(result, metric, rows)
    score = f"{name} is {sample.score / whole:.1%}"
    if _COIN_TOSS_NAME.search(name) and sign * (sample.score - whole / 2) <= margin:
        return f"{score}, which is not clearly better than a coin toss"
    if tries_guess and result.label_columns:
        frame = result.table.frame.iloc[rows]
        references, estimates = (read_answers(frame, column) for column in result.label_columns)
        groups = result.table.grouping.groups.codes[rows].tolist()
        # If every clip has one reference, the right answer cannot be told from a guess.
        if len(set(references)) > 1:
            guess = result.guess.score(rows)
            if isinstance(metric, MacroF1):
                # Here guessing at random does better than any constant answer.
                guess = max(guess, 1 / len(np.unique(metric.labels[rows])))
            if sign * (sample.score - guess) <= margin:
                return (
                    f"{score}, which is not clearly better than guessing or always answering the "
                    f"commonest reference ({guess:.1%})"
                )
            if len(set(zip(groups, estimates, strict=True))) == len(set(groups)):
                # That is no fault if each group has one reference, as when classes are the groups.
                keep_case = bool(result.options.column_that_keeps_case(frame))
                truths = read_labels(frame, result.label_columns[0], keep_case=keep_case).codes
                if len(set(zip(groups, truths.tolist(), strict=True))) > len(set(groups)):
                    return f"{score}, from one answer for all the clips of a group"
            if metric.scale is not Scale.ERROR_RATE:
                return ""
    share = sample.score / whole
    share_right = 1 - share if metric.lower_is_better else share
    return f"{score}, so nearly everything is wrong" if share_right <= _LEAST_RIGHT else ""


def _with_margin(result: "Result", metric: Metric, rows: np.ndarray) -> tuple[Jackknife, float]:
    """Return the score over clips, and the lead over chance that would be clear."""
    sample = metric.jackknife(rows, result.table.clips[rows])
    error = float(np.sqrt(np.nansum(sample.influence**2)))
    return sample, stdtrit(max(len(sample.speakers) - 1, 1), 1 - ALPHA) * error + ROUNDING


def _like_a_constant(result: "Result", rows: np.ndarray) -> str:
    """No constant has a lower mean absolute error than the median."""
    labels = as_numbers(result.table.frame["label"].iloc[rows], "The labels")
    assert labels is not None
    guess = np.abs(labels - np.median(labels)).mean()
    sample, margin = _with_margin(result, result.table.metric, rows)
    if not guess or guess - sample.score > margin:
        return ""
    return (
        f"{result.lead_metric} is {sample.score:.4g}, which is not clearly better than always "
        f"answering the median ({guess:.4g})"
    )


def _like_a_shuffle(name: str, metric: FunctionMetric, rows: np.ndarray) -> str:
    """Nothing is known of a user's metric, so chance is what shuffled predictions score."""
    sign, score = -1 if metric.lower_is_better else 1, metric.score(rows)
    shuffled = metric.shuffled_scores(rows)
    if np.all(sign * (score - shuffled) > ROUNDING):
        return ""
    if len(set(metric.predictions[rows])) > 1 and metric.ignores_labels(rows):
        return ""
    return (
        f"{name} is {score:.4g}, which is not clearly {'lower' if sign < 0 else 'higher'} than "
        f"with its predictions shuffled ({shuffled.mean():.4g})"
    )


def _whole(name: str, metric: Metric) -> float | None:
    """Return 1 for fractions, 100 for percentages, and None for scores in any other unit."""
    if metric.scale is not Scale.OTHER:
        return 1
    pattern = ERROR_RATE_NAME if metric.lower_is_better else SHARE_NAME
    if not (isinstance(metric, RatioOfSums) and pattern.search(name) and metric.unit in ("", "%")):
        return None
    # Insertions take a few error rates above 1, and only percent takes most of them above 2.
    scores = metric.totals[metric.totals > 0]
    return 1 if metric.unit != "%" and np.median(scores) <= 2 else 100


def _limits(result: "Result", gaps: MetricGaps) -> Iterator[tuple[str, bool, str]]:
    figures = {
        MAX_GAP: ("gap", gaps.gap, True),
        MIN_RATIO: ("ratio", gaps.ratio, False),
        WORST_SCORE: ("worst score", gaps.worst_score, gaps.lower_is_better),
    }
    unscored = [name for name, group in gaps.groups.items() if group.score is None]
    for flag, (figure, value, is_ceiling) in figures.items():
        if (limit := result.options.limits.get(flag)) is None:
            continue
        check, subject = f"{flag} {limit:g}", f"the {figure} in {result.lead_metric}"
        if value is not None and not unscored:
            excess = value - limit if is_ceiling else limit - value
            ends = "" if gaps.is_tied else f" (worst: {gaps.worst_group}; best: {gaps.best_group})"
            yield check, excess <= ROUNDING, f"{subject} is {value:.6g}{ends}"
            continue
        cause = "scores are negative or all zero. Use --max-gap"
        if unscored:
            cause = f"no clip of {unscored[0]} has a score"
        elif gaps.gap is None:
            cause = "there is only one group"
        yield check, False, f"{subject} cannot be computed, as {cause}"


def _lack(result: "Result", system: str, baselines: list[np.ndarray]) -> str:
    """Say which scores a candidate should have and has not. They may be its worst."""
    table, origin, rows = result.table, result.origin, result.system_rows[system]
    if origin:
        count = origin.unanswered_clips + len(origin.unreadable)
    else:
        count = result.unanswered_clips.get(system, result.unanswered_clips.get("", 0))
        if result.columns and result.columns.numeric_columns:
            count += int(np.sum(~table.metric.is_scored[rows]))
        for baseline in baselines:
            count = max(count, _missing_clips(result, baseline, rows))
    if result.label_columns:
        references, estimates = (read_answers(table.frame, c) for c in result.label_columns)
        blanks = {"", *missing_look_alikes(estimates)} - set(filter(None, references))
        is_empty = np.array([text.strip() in blanks for text in estimates])
        is_empty &= np.array([bool(text.strip()) for text in references])
        if table.metric.scale is not Scale.ERROR_RATE:
            count += int(is_empty[rows].sum())
        # A recogniser may really hear nothing in a clip, but not in most.
        for group, own in table.grouping.by_group(rows).items():
            if not count and 2 * is_empty[own].sum() > len(own):
                return f"most clips of {group} have an empty hypothesis"
    return f"there is no estimate or score for {counted(count, 'clip')}" if count else ""


def _missing_clips(result: "Result", baseline: np.ndarray, candidate: np.ndarray) -> int:
    """Count the baseline's clips that the candidate's least complete run has not scored."""
    table = result.table
    keys, has_id = clip_keys(result, table.frame)

    def held(rows: np.ndarray) -> Counter[int]:
        scored = keys[rows[table.metric.is_scored[rows]]].tolist()
        return Counter(set(scored) if has_id else scored)

    needed = max(map(held, table.runs(baseline)), key=Counter.total)
    return max((needed - held(run)).total() for run in table.runs(candidate))


def _drop(result: "Result", rows: np.ndarray, baseline: str) -> tuple[str, bool, str]:
    """No group may lose more than ``max_drop``, or without that, clearly lose anything."""
    table, limit = result.table, result.options.max_drop
    check = "the check against the baseline" if limit is None else f"{MAX_DROP} {limit:g}"
    before, after = table.shared([result.system_rows[baseline], rows])
    if not table.metric.has_score(before):
        return check, False, f"it shares no scored clip with {baseline}"
    small_groups = table.gaps(after).small_groups
    old, new = table.grouping.by_group(before), table.grouping.by_group(after)
    pairs = {
        name: (old[name], new[name])
        for name in table.grouping.groups.names
        if name not in small_groups and table.metric.has_score(old[name])
    }
    pairs[ALL_CLIPS] = before, after
    sign = -1 if table.metric.lower_is_better else 1
    scores = {name: list(map(table.metric.score, pair)) for name, pair in pairs.items()}
    drops = {name: sign * (first - second) for name, (first, second) in scores.items()}
    for name in sorted(drops, key=lambda name: -drops[name]):
        if drops[name] <= (limit or 0) + ROUNDING:
            break
        # Scores in another unit are judged against their own size.
        loss = drops[name] / (
            _whole(result.lead_metric, table.metric) or max(map(abs, scores[name]))
        )
        is_plain = loss >= _PLAIN_LOSS and (name == ALL_CLIPS or len(new[name]) >= _FEWEST_CLIPS)
        if limit is not None or is_plain or _is_clear(table, *pairs[name], loss, len(pairs)):
            change = "from {:.4g} to {:.4g}".format(*scores[name])
            return (
                check,
                False,
                f"against {baseline}, {result.lead_metric} for {name} goes {change}",
            )
    verdict = "is clearly worse" if limit is None else f"loses more than {limit:g}"
    return check, True, f"against {baseline}, no group {verdict}"


def _is_clear(
    table: ScoreTable, before: np.ndarray, after: np.ndarray, loss: float, tried: int
) -> bool:
    first, second = table.jackknives([before, after])
    if len(first.speakers) < _FEWEST_SPEAKERS or loss >= _LARGE_LOSS:
        first, second = (table.metric.jackknife(r, table.clips[r]) for r in (before, after))
    return not first.can_be_tested or paired_change([(first, second)], tried).is_significant
