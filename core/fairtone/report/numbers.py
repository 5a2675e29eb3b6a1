"""How scores, differences and p-values are written."""

from fairtone.stats.records import MetricGaps

MISSING = "n/a"


def format_score(found: MetricGaps, value: float | None) -> str:
    """Write a fraction as a percentage, and any other score in its own unit."""
    if value is None:
        return MISSING
    return f"{value:.1%}" if found.is_fraction else format_plain(value)


def format_plain(value: float, sign: str = "") -> str:
    return format(value, f"{sign}.0f" if abs(value) >= 1000 else f"{sign}.4g")


def format_difference(
    found: MetricGaps, value: float | None, sign: str = "", unit: str = " pts"
) -> str:
    if value is None:
        return MISSING
    return f"{100 * value:{sign}z.1f}{unit}" if found.is_fraction else format_plain(value, sign)


def format_amount(found: MetricGaps, value: float) -> str:
    return format_difference(found, value, unit=" points")


def format_p(p_value: float | None) -> str:
    if p_value is None:
        return MISSING
    return "<0.001" if p_value < 0.001 else f"{p_value:.{3 if p_value < 0.1 else 2}f}"


def p_equals(p_value: float | None) -> str:
    text = format_p(p_value)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"
