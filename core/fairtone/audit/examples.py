"""Choosing clips to look at."""

from collections.abc import Sequence

import pandas as pd

from fairtone.audit.run import Audit
from fairtone.fairness import UNKNOWN
from fairtone.fairness.columns import read_groups


def ranked_clips(audit: Audit, by: Sequence[str], metric: str) -> dict[str, pd.Series]:
    """Return each group's scores by clip name, from its worst clip to its best."""
    labels = read_groups(audit.clips, list(by))
    scores = audit.clips.set_index("audio")[metric]
    groups = {
        name: scores[labels.codes == code].dropna().sort_values(kind="stable")
        for code, name in [*enumerate(labels.names), (-1, UNKNOWN)]
    }
    return {name: ranked for name, ranked in groups.items() if len(ranked)}
