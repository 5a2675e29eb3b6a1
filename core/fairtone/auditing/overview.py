"""Several audits side by side."""

from collections.abc import Sequence

import pandas as pd

from fairtone.auditing.record import Audit
from fairtone.report.audit.gaps import format_score
from fairtone.stats import gaps

OVERVIEW_KEY = (
    "U is the mean score. F is men's score minus women's, in points, where gender is known. "
    "★: the model was trained on none of that corpus. †: there is no list of its training "
    "recordings to check."
)
_MARKS = {True: " ★", False: "", None: " †"}


def overview_table(audits: Sequence[Audit]) -> pd.DataFrame:
    """Return corpora against systems, as in Table 1 of Gu, Zeng and Wang (2023)."""
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for audit in audits:
        has_gender = "gender" in audit.clips and audit.clips["gender"].ne("").any()
        clips = audit.originals() if has_gender else audit.originals().assign(gender="anyone")
        result = gaps(clips, "gender", audit.metrics)
        for metric in audit.scored_metrics:
            found = result.metrics[metric]
            cell = f"U {format_score(found, found.overall)}"
            if found.signed_gap is not None:
                cell += f", F {100 * found.signed_gap:+z.1f}"
            row = rows.setdefault((audit.corpus_title, metric), {})
            row[audit.system_name] = cell + _MARKS[audit.is_new_corpus]
    table = pd.DataFrame(
        rows.values(), pd.MultiIndex.from_tuples(rows, names=["Corpus", "Metric"])
    )
    return table.reset_index(allow_duplicates=True)


def rivals(audit: Audit, audits: Sequence[Audit]) -> list[Audit]:
    """Return the audits of other systems on the same clips, one for each system."""
    columns = [name for name in audit.clips if name not in audit.metrics]
    by_system = {
        other.system_name: other
        for other in audits
        if other.system_name != audit.system_name
        and other.clips.reindex(columns=columns)
        .astype(str)
        .equals(audit.clips[columns].astype(str))
    }
    return list(by_system.values())
