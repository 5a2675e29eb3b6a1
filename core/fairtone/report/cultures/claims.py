"""The mel-bias paper's claims beside our measurements and the user's, section by section."""

from collections.abc import Iterable, Sequence

import pandas as pd

from fairtone.report.cultures import probe_claims
from fairtone.report.cultures.trained_claims import trained_claims
from fairtone.report.cultures.verdicts import Claim
from fairtone.studies.probes.stored import StoredProbes
from fairtone.studies.recognition.catalogue import Benchmark


def claim_tables(stored: StoredProbes, benchmarks: Sequence[Benchmark]) -> dict[str, pd.DataFrame]:
    """Return a table for each section, by its title."""
    return {
        "Resolution": _table(probe_claims.resolution_claims(stored)),
        "Tones, vowels and consonants": _table(probe_claims.abx_claims(stored)),
        "Musical intervals": _table(probe_claims.interval_claims(stored)),
        **{title: _table(rows) for title, rows in trained_claims(benchmarks).items()},
        "Cost and gap reduction": _table(probe_claims.cost_claims(stored)),
    }


def _table(claims: Iterable[Claim]) -> pd.DataFrame:
    """A claim that several measurements test is written only once."""
    columns = ["Claim", "Published", "Ours", "Measured on", "Verdict"]
    table = pd.DataFrame(list(claims)).set_axis(columns, axis=1)
    table.loc[table.duplicated(["Claim", "Published"]), ["Claim", "Published"]] = ""
    return table
