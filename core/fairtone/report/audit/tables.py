"""An audit's numbers as tables for people."""

from collections.abc import Sequence

import pandas as pd

from fairtone.auditing.result import Result
from fairtone.corpus.groups import UNKNOWN
from fairtone.report.numbers import (
    format_difference,
    format_interval,
    format_p,
    format_score,
)
from fairtone.stats.estimates import Estimate
from fairtone.stats.gaps import MetricGaps

_MARKS = {True: " ★", False: "", None: " †"}
OVERVIEW_KEY = (
    "U is the overall score. F is men's score minus women's, in points, where gender is known. "
    "★: the model was trained on none of that corpus. †: there is no list of its training "
    "recordings to check."
)


def pairs_table(found: MetricGaps) -> pd.DataFrame:
    """Return each group against the reference group, or else every established gap."""
    reference = found.reference_group or ""
    pairs: list[tuple[str, str, Estimate]] = [
        (name, reference, difference) for name, difference in found.against_reference.items()
    ] or [(gap.worse, gap.better, gap) for gap in found.established_gaps]
    title, sign = ("Difference", "+") if found.against_reference else ("Gap", "")
    table = pd.DataFrame(
        ({"Group": first} if found.against_reference else {"Worse": first, "Better": second})
        | {
            title: format_difference(found, difference.value, sign),
            "95% interval": format_interval(found, difference, sign),
            "p": format_p(difference.p_value),
            "Ratio": times_the_errors(found, first, second),
        }
        for first, second, difference in pairs
    )
    return table.dropna(axis="columns", how="all")


def times_the_errors(found: MetricGaps, first: str, second: str) -> str | None:
    """Write one group's rate over another's, for rates so small that points say little."""
    above, below = found.groups[first].score, found.groups[second].score
    is_small_rate = found.lower_is_better and found.decimals > 1
    return f"{above / below:.2f}" if is_small_rate and above is not None and below else None


def overview_table(audits: Sequence[Result]) -> pd.DataFrame:
    """Return corpora against systems, as in Table 1 of Gu, Zeng and Wang (2023)."""
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for audit in audits:
        assert audit.origin
        has_gender = bool(set(audit.clips.get("gender", ())) - {"", UNKNOWN})
        metrics = audit.regrouped(["gender"] if has_gender else []).metrics
        for metric in audit.scored_metrics:
            found = metrics[metric]
            cell = f"U {format_score(found, found.overall)}"
            if found.signed_gap is not None:
                cell += f", F {100 * found.signed_gap:+z.1f}"
            row = rows.setdefault((audit.origin.corpus_title, metric), {})
            row[audit.origin.system_name] = cell + _MARKS[audit.origin.is_new_corpus]
    index = pd.MultiIndex.from_tuples(rows, names=["Corpus", "Metric"])
    return pd.DataFrame(rows.values(), index).reset_index(allow_duplicates=True)
