"""The mel-bias paper's figures as printed, in percent. They are of other data than ours."""

from dataclasses import dataclass
from functools import cache

from fairtone.io.folders import bundled
from fairtone.io.records import read_record
from fairtone.studies.scores import MEL

FORMAT_VERSION = 1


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
