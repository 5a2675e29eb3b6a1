"""A claim of the mel-bias paper beside one measurement, and how the two compare."""

from dataclasses import dataclass

from fairtone.report.estimates import points
from fairtone.stats.estimates import Estimate

NOT_MEASURED = "Not measured"
KEY = (
    "A signed figure is a difference in points, from mel unless the claim says otherwise. In "
    "brackets are 95% intervals, not corrected for the number of comparisons. The published "
    "figures are of other data, so a verdict on direction says more than one on size."
)
VERDICTS = {
    "Agrees": "our interval holds the published figure and not zero; with no interval, within 2%",
    "Smaller, Larger": "our figure has the published sign, and is smaller or larger",
    "Opposite": "ours has the other sign, and its interval leaves out zero",
    "No effect shown": "our interval holds zero, and not the published figure",
    "Cannot tell": "our interval holds both",
    "Ranks none, Ranks them": "the paper's bound is, or is not, the same for every front-end",
    "No interval": "there is too little to test the claim on",
    "No test of mel": "there is one front-end here, so a gap cannot be laid to it",
    "With one seed": "the interval leaves out the luck of training",
}


@dataclass(frozen=True)
class Claim:
    claim: str
    published: str
    measured: str
    on: str
    verdict: str


def change_claim(claim: str, published_points: float, found: Estimate | None, on: str) -> Claim:
    """Set a published difference in points beside ours, which is a fraction."""
    printed = f"{published_points:+.1f}"
    if found is None:
        return Claim(claim, printed, "", on, NOT_MEASURED)
    return Claim(claim, printed, points(found), on, verdict(published_points / 100, found))


def verdict(published: float, found: Estimate) -> str:
    if found.low is None or found.high is None:
        return "No interval"
    if found.low <= published <= found.high:
        return "Agrees" if excludes_zero(found) else "Cannot tell"
    if not excludes_zero(found):
        return "No effect shown"
    if found.value * published < 0:
        return "Opposite"
    return "Larger" if abs(found.value) > abs(published) else "Smaller"


def excludes_zero(found: Estimate) -> bool:
    """Verdicts follow the interval, which is not corrected for other comparisons as p may be."""
    return found.low is not None and found.high is not None and found.low * found.high > 0
