"""A claim of the mel-bias paper beside one measurement, and how the two compare."""

from dataclasses import dataclass

from fairtone.report.estimates import points
from fairtone.stats.estimates import Estimate

NOT_MEASURED = "Not measured"
NEEDS_TRAINING = "Needs more training"
KEY = (
    "A signed figure is a difference in points, from mel unless the claim says otherwise. In "
    "brackets are 95% intervals, not corrected for the number of comparisons. The published "
    "figures are of other data, so a verdict on direction says more than one on size."
)
VERDICTS = {
    "Agrees": "Our interval holds the published figure and not zero. A figure with no interval "
    "agrees if it is within 2%.",
    "Smaller, Larger": "Our figure has the published sign, and is smaller or larger.",
    "Opposite": "Our figure has the other sign, and its interval leaves out zero.",
    "No effect shown": "Our interval holds zero, and not the published figure.",
    "Cannot tell": "Our interval holds both zero and the published figure.",
    "Fewer errors, More errors, They help, They hinder": "The paper gives no figure, and our "
    "interval leaves out zero.",
    "Ranks none, Ranks them": "The paper's bound is, or is not, the same for every front-end.",
    "No interval": "There is too little data to test the claim on.",
    NEEDS_TRAINING: "One of the models gets nearly everything wrong, or does not clearly beat "
    "chance, so it cannot test the claim.",
    "No test of mel": "The gap is that of someone else's model, with one front-end, so it may "
    "come from the training data.",
    "For comparison": "The corpus is not tonal, so it is a control and not a test of the claim.",
    "With one seed": "The interval leaves out the variation from one training run to the next.",
    NOT_MEASURED: "We have no such result, or no data that could give one.",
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
