"""One system's gaps in sentences."""

from fairtone.auditing.result import Result
from fairtone.corpus.groups import ALL_CLIPS
from fairtone.report.audit.tables import times_the_errors
from fairtone.report.numbers import (
    FOUR_FIFTHS,
    as_subject,
    format_amount,
    format_ratio,
    format_score,
    format_support,
)
from fairtone.stats.estimates import Estimate
from fairtone.stats.gaps import MetricGaps, PairGap
from fairtone.wording import counted, group_title, listed, plural

_USUAL_GAP = 0.05


def finding(result: Result, metric: str) -> str:
    """Say who is served worse and by how much, starting with the largest established gap."""
    found, subject = result.metrics[metric], as_subject(metric)
    if found.overall is None:
        return f"{subject} is not available for any clip."
    if list(found.groups) == [ALL_CLIPS]:
        return f"{subject} is {format_score(found, found.overall)} over all clips."
    worst, best = found.worst_group, found.best_group
    if found.small_groups and found.gap is None:
        enough = counted(result.options.min_speakers, result.unit)
        return f"Fewer than two groups have {enough} or more, so there is no gap to show."
    if worst is None or best is None:
        return f"No clip with a known {' and '.join(result.by)} has a score for {metric}."
    worst_score = format_score(found, found.worst_score)
    if found.gap is None:
        return f"Only {worst} has scores for {metric} ({worst_score}), so there is no gap to show."
    if found.is_tied:
        return f"Every group has the same {metric}, {worst_score}."
    if found.against_reference:
        return _against_reference(result, found, metric)

    gap = found.widest_gap
    extreme = "highest" if found.lower_is_better else "lowest"
    if gap == found.leading_gap:
        verdict = _verdict(result, found, gap)
        return f"{subject} is {extreme} for {worst}: {_gap(found, gap)}. {verdict}"
    largest, *others = found.established_gaps
    text = (
        f"The largest gap that the data establish is for {largest.worse}: {metric} is "
        f"{_gap(found, largest)}."
    )
    if also := [pair.better for pair in others if pair.worse == largest.worse]:
        text += f" That group is also served worse than {listed(also)}."
    text += f" {subject} is {extreme} for {worst}, {format_amount(found, found.gap)} from {best}."
    return f"{text} {_verdict(result, found, gap, 'that')}"


def headline(result: Result, metric: str) -> str:
    """Answer "whom?" in one sentence. `finding` adds the interval and the p-value."""
    found = result.metrics[metric]
    if found.gap is None or found.is_tied or found.against_reference:
        return finding(result, metric).partition(": ")[0].removesuffix(".") + "."
    gap = found.leading_gap
    worst, best, is_clear = gap.worse, gap.better, gap.is_significant
    worse, better = (format_score(found, found.groups[name].score) for name in (worst, best))
    verdict = "which chance is unlikely to explain" if is_clear else "which could be chance"
    if not result.grouping.can_be_tested:
        verdict = "which cannot be tested with no speakers"
    name, worst = as_subject(metric, is_spelt_out=True), group_title(worst, result.by)
    return f"{name} is {worse} for {worst} against {better} for {best}, {verdict}."


def reading_notes(result: Result, metric: str) -> str:
    """Say what these speakers could show, and where the ratio stands."""
    found, notes = result.metrics[metric], []
    test, worst, best = found.evidence, found.worst_group, found.best_group
    if test and test.detectable_gap and worst and best and found.gap is not None:
        notes.append(
            f"With {counted(found.groups[worst].size, result.unit)} in {worst} and "
            f"{found.groups[best].size:,} in {best}, the smallest gap that could be established "
            f"is {format_amount(found, test.detectable_gap)}."
        )
        is_weak = found.is_fraction and test.detectable_gap > _USUAL_GAP
        if is_weak and not result.study_size and metric == result.lead_metric:
            notes.append(study_size_note(result, _USUAL_GAP))
    if size := result.study_size:
        notes.append(study_size_note(result, size["gap"]))
    if found.ratio is not None:
        ratio = format_ratio(found.ratio)
        side = "below" if float(ratio) < FOUR_FIFTHS else "not below"
        lowest, highest = ("best", "worst") if found.lower_is_better else ("worst", "best")
        notes.append(
            f"The {lowest} group's score is {ratio} times the {highest}'s, {side} the "
            "four-fifths line (0.80). That line is a reference, not a legal verdict."
        )
    return " ".join(notes)


def study_size_note(result: Result, gap: float) -> str:
    power = result.options.power
    needed = counted(result.speakers_needed(gap, power), result.unit)
    second, texts = result.grouping.second, ""
    if second and not second.is_speaker:
        texts = f", if the values of '{second.column}' grow in step"
    return (
        f"To find a true gap of {format_amount(result.lead_gaps, gap)} in {result.lead_metric} "
        f"{power:.0%} of the time takes about {needed} a group{texts}."
    )


def _gap(found: MetricGaps, gap: PairGap) -> str:
    worse, better = (format_score(found, found.groups[n].score) for n in (gap.worse, gap.better))
    amount = format_amount(found, gap.value)
    # Two scores can round apart, while their difference rounds to nothing.
    amount = "under 0.1 points" if amount == "0.0 points" else amount
    text = f"{worse} against {better} for {gap.better}, a gap of {amount}"
    text += format_support(found, gap)
    if times := times_the_errors(found, gap.worse, gap.better):
        text += f", or {times} times the rate"
    return text


def _verdict(result: Result, found: MetricGaps, gap: PairGap, which: str = "this") -> str:
    if not result.grouping.can_be_tested:
        return "With no speakers, it cannot be tested."
    if gap.is_significant:
        return "Chance is unlikely to explain it."
    if (second := result.grouping.second) and not second.is_speaker:
        verdict = "cannot be tested" if gap.p_value is None else "could be chance"
        return f"With these {plural(result.unit)} and values of '{second.column}', it {verdict}."
    unit, sizes = result.unit, {n: found.groups[n].size for n in (gap.worse, gap.better)}
    smaller = min(sizes, key=sizes.__getitem__)
    return f"With {counted(sizes[smaller], unit)} in {smaller}, {which} gap could be chance."


def _against_reference(result: Result, found: MetricGaps, metric: str) -> str:
    reference, differences = str(found.reference_group), found.against_reference
    ranked = sorted(
        differences, key=lambda n: (not differences[n].is_significant, -abs(differences[n].value))
    )
    difference = differences[name := ranked[0]]
    size: Estimate = difference if difference.value >= 0 else -difference
    gap = PairGap(**vars(size), worse=name, better=reference)
    text = f"The largest difference from {reference}"
    if gap.is_significant:
        text += " that the data establish"
    return f"{text} is for {name}: {metric} is {_gap(found, gap)}. {_verdict(result, found, gap)}"
