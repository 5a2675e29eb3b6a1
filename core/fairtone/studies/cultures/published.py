"""The mel-bias paper's figures as printed, in percent. They are of other data than ours."""

from dataclasses import dataclass
from functools import cache

import pandas as pd

from fairtone.frontends import LABELS
from fairtone.io.folders import bundled
from fairtone.io.records import read_record
from fairtone.studies.recognition.standings import BASELINE

FORMAT_VERSION = 1
MARK = "Published, on other data"


@dataclass(frozen=True)
class Domain:
    """A part of Table 2. ``scores`` is by front-end, and then by group."""

    metric: str
    scores: dict[str, dict[str, float]]

    def gap(self, frontend: str) -> float:
        return max(self.scores[frontend].values()) - min(self.scores[frontend].values())

    def gap_reduction(self, frontend: str) -> float:
        """Return the share of mel's gap that is gone, as a fraction."""
        return 1 - self.gap(frontend) / self.gap(BASELINE)

    @property
    def table(self) -> pd.DataFrame:
        rows = [
            {
                self.metric: LABELS[name],
                **groups,
                "Gap (points)": self.gap(name),
                "Gap reduction (%)": 100 * self.gap_reduction(name),
            }
            for name, groups in self.scores.items()
        ]
        return pd.DataFrame(rows).round(1)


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

    @property
    def language_table(self) -> pd.DataFrame:
        table = pd.DataFrame.from_dict(self.languages, orient="index")
        table["change"] = (100 * (table["leaf"] / table["mel"] - 1)).round(1)
        table.columns = ["Tones", "Error with mel (%)", "Error with LEAF (%)", "Change (%)"]
        return table.reset_index(names="Language")


@cache
def paper() -> Paper:
    record = read_record(bundled("assets") / "published" / "paper2.json", FORMAT_VERSION)
    domains = {name: Domain(**domain) for name, domain in record.pop("domains").items()}
    return Paper(domains=domains, **record)
