"""The points that the gender-fairness paper prints. They are of other models and other data."""

from dataclasses import dataclass
from functools import cache

import pandas as pd

from fairtone.io.folders import bundled
from fairtone.io.records import read_record

FORMAT_VERSION = 1
METRICS = ("COnPOff", "COnP")


@dataclass(frozen=True, eq=False)
class PublishedPoints:
    source: str
    table: pd.DataFrame
    """In percent. Each pair of ``train`` and ``test`` starts with its unmitigated row."""


@cache
def published_points() -> PublishedPoints:
    record = read_record(bundled("assets") / "published" / "paper1.json", FORMAT_VERSION)
    return PublishedPoints(
        record["source"], pd.DataFrame(record["rows"], columns=record["columns"])
    )
