"""The paper's Figure 2 in words and as a table: where training moves the learned filters."""

import numpy as np
import pandas as pd

from fairtone.frontends import LABELS
from fairtone.studies.cultures.allocation import (
    HIGH_HZ,
    LOW_HZ,
    NO_SPEECH,
    NON_TONAL,
    TONAL,
    LearnedFilters,
)


def study_label(filters: LearnedFilters) -> str:
    kind = f"synthetic {filters.training}" if filters.benchmark.is_synthetic else filters.training
    return f"{filters.benchmark.title or filters.benchmark.name} ({kind})"


def share_after_training(filters: LearnedFilters) -> str:
    """Give the range over seeds, since a few seeds and a count of filters make no interval."""
    shares = 100 * filters.shares_after
    if len(shares) == 1:
        return f"{shares[0]:.1f} (one seed)"
    spread = f"{shares.min():.1f}–{shares.max():.1f} over" if np.ptp(shares) else "in all"
    return f"{shares.mean():.1f} ({spread} {len(shares)} seeds)"


def allocation_finding(found: list[LearnedFilters]) -> str:
    """Keep the user's runs out of the stored studies' figures, which a short trial would move."""
    sources = {
        "In the stored studies": [one for one in found if one.benchmark.is_bundled],
        "In your runs": [one for one in found if not one.benchmark.is_bundled],
    }
    sentences = [f"{source}, {_movement(own)}" for source, own in sources.items() if own]
    kinds = {one.training for one in found}
    if missing := [kind for kind in (TONAL, NON_TONAL) if kind not in kinds]:
        sentences.append(f"No run on {' or '.join(missing)} has finished.")
    return " ".join(sentences)


def allocation_table(found: list[LearnedFilters]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Trained on": study_label(one),
            "Filters": one.start_hz.shape[1],
            f"In {LOW_HZ}–{HIGH_HZ} Hz before (%)": round(100 * one.share_before, 1),
            "After (%)": share_after_training(one),
            "Median move (semitones)": np.median(np.abs(one.moved_semitones)).round(2),
            "Largest move (semitones)": np.abs(one.moved_semitones).max().round(2),
        }
        for one in found
    )


def _movement(found: list[LearnedFilters]) -> str:
    changes = []
    for kind in (TONAL, NON_TONAL, NO_SPEECH):
        if alike := [one for one in found if one.training == kind]:
            before = np.mean([one.share_before for one in alike])
            after = np.mean([one.shares_after.mean() for one in alike])
            changes.append(f"from {before:.1%} to {after:.1%} on {kind}")
    moved = np.median(np.concatenate([np.abs(one.moved_semitones).ravel() for one in found]))
    first, *others = changes
    return " ".join(
        [
            f"training takes {LABELS[found[0].frontend]}'s share of low filters {first}.",
            *(f"It goes {change}." for change in others),
            f"Low filters lie in {LOW_HZ}–{HIGH_HZ} Hz.",
            f"The median filter moves {moved:.2f} semitones.",
        ]
    )
