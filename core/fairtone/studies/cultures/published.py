"""The mel-bias paper's figures as printed, in percent, and its claims beside our measurements."""

from dataclasses import dataclass
from functools import cache

import pandas as pd

from fairtone.io.folders import bundled
from fairtone.io.records import read_record
from fairtone.studies.scores import MEL

FORMAT_VERSION = 1
CLAIMS_FILE = bundled("assets") / "claims" / "claims.csv"
"""``experiments/claims`` writes it."""


@dataclass(frozen=True)
class Domain:
    """A part of Table 2. ``scores`` is by front-end, and then by group."""

    metric: str
    scores: dict[str, dict[str, float]]

    def gap(self, frontend: str) -> float:
        return max(self.scores[frontend].values()) - min(self.scores[frontend].values())

    def gap_reduction(self, frontend: str) -> float:
        """Return the share of mel's gap that is gone, as a fraction."""
        return 1 - self.gap(frontend) / self.gap(MEL)


@dataclass(frozen=True)
class Paper:
    title: str
    domains: dict[str, Domain]
    cost_against_mel: dict[str, float]
    abx: dict[str, dict[str, float]]
    """Table 3, by contrast and then by front-end."""
    intervals: dict[str, dict[str, float]]
    languages: dict[str, dict[str, float]]
    """Table 4: each language's tones, and its error with mel and with LEAF."""
    share_in_band: dict[str, float]
    """Figure 2: the filters in 80–500 Hz, for LEAF after training on tonal languages."""


@cache
def paper() -> Paper:
    record = read_record(bundled("assets") / "published" / "paper2.json", FORMAT_VERSION)
    domains = {name: Domain(**domain) for name, domain in record.pop("domains").items()}
    return Paper(domains=domains, **record)


def claim_tables() -> dict[str, pd.DataFrame]:
    """Return a table for each section. A claim that several rows test is written only once."""
    claims = pd.read_csv(CLAIMS_FILE, dtype=str, keep_default_na=False)
    claims.loc[claims.duplicated(["Claim", "Published"]), ["Claim", "Published"]] = ""
    sections = claims.groupby("Section", sort=False)
    return {title: rows.drop(columns="Section").reset_index(drop=True) for title, rows in sections}


def verdict_key() -> pd.DataFrame:
    return pd.read_csv(CLAIMS_FILE.with_name("verdicts.csv"))
