"""How scores, differences and p-values are written."""

import math

from fairtone.stats.estimates import Estimate
from fairtone.stats.gaps import MetricGaps

MISSING = "n/a"
FOUR_FIFTHS = 0.8
PUBLISHED = "Published, on other data"
METRICS_IN_WORDS = {
    "ABX": "the share of right answers (ABX)",
    "WER": "the word error rate (WER)",
    "CER": "the character error rate (CER)",
    "WER/CER": "the error rate in words or characters (WER/CER)",
    "macro-F1": "the mean F-score of the classes (macro-F1)",
    "COn": "the score for onsets (COn)",
    "COnP": "the score for notes (COnP)",
    "COnPOff": "the score for notes and their ends (COnPOff)",
    "RPA": "raw pitch accuracy (RPA)",
    "EER": "the equal error rate (EER)",
    "minDCF": "the least detection cost (minDCF)",
}
_NARROWEST_SHARE = 1e-4
_PLAIN_METRICS = ("accuracy", "word accuracy", "character accuracy", "macro-F1")


def as_subject(metric: str, *, is_spelt_out: bool = False) -> str:
    """Start a sentence with a metric. The name of a user's column stays as it is written."""
    if is_spelt_out and metric in METRICS_IN_WORDS:
        metric = METRICS_IN_WORDS[metric]
    elif metric not in _PLAIN_METRICS:
        return metric
    return metric[0].upper() + metric[1:]


def format_score(found: MetricGaps, value: float | None) -> str:
    """Write a fraction as a percentage, and any other score in its own unit."""
    if value is None:
        return MISSING
    if found.is_fraction:
        return f"{value:.{found.decimals}%}"
    return f"{format_plain(value)} {found.unit}".strip()


def format_plain(value: float, sign: str = "") -> str:
    return format(value, f"{sign}.0f" if abs(value) >= 1000 else f"{sign}.4g")


def format_number(found: MetricGaps, value: float | None, sign: str = "") -> str:
    """Write a difference with no unit. That of two fractions is in percentage points."""
    if value is None:
        return MISSING
    if found.is_fraction:
        return f"{100 * value:{sign}z.{found.decimals}f}"
    return format_plain(value, sign)


def format_difference(
    found: MetricGaps, value: float | None, sign: str = "", points: str = "pts"
) -> str:
    if value is None:
        return MISSING
    unit = points if found.is_fraction else found.unit
    return f"{format_number(found, value, sign)} {unit}".strip()


def format_amount(found: MetricGaps, value: float, sign: str = "") -> str:
    return format_difference(found, value, sign, "points")


def format_interval(found: MetricGaps, difference: Estimate | None, sign: str = "") -> str:
    if difference is None or difference.low is None or difference.high is None:
        return MISSING
    ends = difference.low, difference.high
    low, high = (format_number(found, end, sign) for end in ends)
    if low == high and found.is_fraction:
        low, high = (format_plain(100 * end, sign) for end in ends)
    return f"{low} to {high}"


def format_estimate(gaps: MetricGaps, score: Estimate | None) -> str:
    """Write a score with its interval: ``75.9% (70–80)``."""
    text = format_score(gaps, score.value if score else None)
    if score is None or score.low is None or score.high is None:
        return text
    if not gaps.is_fraction:
        return f"{text} ({format_plain(score.low)} to {format_plain(score.high)})"
    digits = 0 if score.high - score.low >= 0.05 else gaps.decimals
    between = " to " if score.low < 0 else "–"
    return f"{text} ({100 * score.low:.{digits}f}{between}{100 * score.high:.{digits}f})"


def format_change(gaps: MetricGaps, change: Estimate) -> str:
    """Write a difference with its interval: ``+1.2 pts (-0.3 to +2.7)``."""
    text = format_difference(gaps, change.value, "+")
    return text if change.low is None else f"{text} ({format_interval(gaps, change, '+')})"


def format_share(share: Estimate | None) -> str:
    if share is None:
        return MISSING
    if share.low is None or share.high is None or share.high - share.low < _NARROWEST_SHARE:
        return f"{share.value:z.0%}"
    # A narrow interval gets the decimals that keep its ends apart.
    decimals = max(0, -math.floor(math.log10(100 * (share.high - share.low))))
    low, high = (f"{100 * end:z.{decimals}f}" for end in (share.low, share.high))
    return f"{share.value:z.{decimals}%} ({low} to {high})"


def format_ratio(ratio: float | None) -> str:
    if ratio is None:
        return MISSING
    # Rounding must not carry a ratio over the line.
    return f"{min(ratio, FOUR_FIFTHS - 0.01) if round(ratio, 9) < FOUR_FIFTHS else ratio:.2f}"


def format_support(found: MetricGaps, difference: Estimate) -> str:
    """Write what follows a difference in a sentence: its interval and p-value, in brackets."""
    support = []
    if difference.low is not None:
        support.append(f"95% interval {format_interval(found, difference)}")
    if difference.p_value is not None:
        support.append(p_equals(difference.p_value))
    return f" ({', '.join(support)})" if support else ""


def format_p(p_value: float | None) -> str:
    if p_value is None:
        return MISSING
    if p_value < 0.001:
        return "<0.001"
    # Rounding must not carry a p-value up to the line of 0.05.
    return f"{min(p_value, 0.049) if p_value < 0.05 else p_value:.{3 if p_value < 0.1 else 2}f}"


def p_equals(p_value: float | None) -> str:
    text = format_p(p_value)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


def percent(figure: Estimate | float) -> str:
    """Write a fraction in percent, without the percent sign: ``75.9 (70.1–80.2)``."""
    return _written(figure, "")


def points(figure: Estimate | float) -> str:
    """Write a difference of fractions in signed points: ``-0.5 (-1.7 to +0.8)``."""
    return _written(figure, "+")


def _interval(figure: Estimate, sign: str) -> str | None:
    if figure.low is None or figure.high is None:
        return None
    between = " to " if sign or figure.low < 0 else "–"
    return f"{_written(figure.low, sign)}{between}{_written(figure.high, sign)}"


def estimate_json(figure: Estimate | None) -> dict[str, float | None] | None:
    return (
        None if figure is None else {"value": figure.value, "low": figure.low, "high": figure.high}
    )


def _written(figure: Estimate | float, sign: str) -> str:
    if not isinstance(figure, Estimate):
        return f"{100 * figure:{sign}z.1f}"
    value, ends = _written(figure.value, sign), _interval(figure, sign)
    return f"{value} ({ends})" if ends else value
