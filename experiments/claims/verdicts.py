"""A claim beside one measurement, and how they compare. assets/claims/ has the verdicts' key."""

from typing import NamedTuple

from fairtone.report.cultures.overview import excludes_zero
from fairtone.report.numbers import points
from fairtone.stats.estimates import Estimate


class Claim(NamedTuple):
    claim: str
    published: str
    ours: str
    measured_on: str
    verdict: str


def change_claim(claim: str, published_points: float, ours: Estimate | None, on: str) -> Claim:
    """Set a published difference in points beside ours, which is a fraction."""
    printed = f"{published_points:+.1f}"
    if ours is None:
        return Claim(claim, printed, "", on, "Not measured")
    return Claim(claim, printed, points(ours), on, verdict(published_points / 100, ours))


def direction_claim(claim: str, ours: Estimate, on: str, fall: str, rise: str) -> Claim:
    """For a claim that has no published figure."""
    direction = rise if ours.value > 0 else fall
    outcome = direction if excludes_zero(ours) else "No effect shown"
    return Claim(claim, "no figure", points(ours), on, outcome)


def verdict(published: float, ours: Estimate) -> str:
    if ours.low is None or ours.high is None:
        return "No interval"
    if ours.low <= published <= ours.high:
        return "Agrees" if excludes_zero(ours) else "Cannot tell"
    if not excludes_zero(ours):
        return "No effect shown"
    if ours.value * published < 0:
        return "Opposite"
    return "Larger" if abs(ours.value) > abs(published) else "Smaller"
