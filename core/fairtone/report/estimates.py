"""How the studies write a fraction or a difference, with its interval in brackets."""

from fairtone.stats.estimates import Estimate

PUBLISHED = "Published, on other data"


def percent(figure: Estimate | float) -> str:
    """Write a fraction in percent, without the percent sign: ``75.9 (70.1–80.2)``."""
    return _written(figure, "")


def points(figure: Estimate | float) -> str:
    """Write a difference of fractions in signed points: ``-0.5 (-1.7 to +0.8)``."""
    return _written(figure, "+")


def interval(figure: Estimate, sign: str = "+") -> str | None:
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
    value, ends = _written(figure.value, sign), interval(figure, sign)
    return f"{value} ({ends})" if ends else value
