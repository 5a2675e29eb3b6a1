"""A scene classifier's accuracy by city and by region, as ``benchmarks/cities.py`` stores it."""

from dataclasses import dataclass

from fairtone.io.folders import bundled
from fairtone.io.records import read_record
from fairtone.stats.estimates import Estimate

FORMAT_VERSION = 1
RECORD = bundled("assets") / "probes" / "cities.json"


@dataclass(frozen=True)
class PlaceScores:
    """Accuracy with the scenes held equal. The gap is the best place's lead over the worst."""

    locations: dict[str, int]
    unadjusted: dict[str, float]
    groups: dict[str, Estimate]
    gap: Estimate


def stored_places(by: str) -> PlaceScores:
    """Return the scores by ``city`` or by ``region``."""
    found = read_record(RECORD, FORMAT_VERSION)[by]
    groups = {name: Estimate(**score) for name, score in found["groups"].items()}
    return PlaceScores(found["locations"], found["unadjusted"], groups, Estimate(**found["gap"]))
