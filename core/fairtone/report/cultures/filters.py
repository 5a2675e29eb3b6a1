"""The paper's Figure 2: where training moves the filters of LEAF and SincNet."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fairtone.report.blocks import NamedTable, Part, Plot
from fairtone.report.cultures.benchmarks import title
from fairtone.report.numbers import percent
from fairtone.report.style import spelt_out
from fairtone.report.systems import rows_figure
from fairtone.stats.estimates import Estimate
from fairtone.studies.cultures import HIGH_HZ, LOW_HZ, TONAL, LearnedFilters

_BAND = f"{LOW_HZ}–{HIGH_HZ} Hz"
_KEY = "Figure 2: a dot is the mean of the seeds, and its bar spans them."


def filter_parts(learned: list[LearnedFilters], frontend: str) -> list[Part]:
    table = pd.DataFrame(
        {
            "Study": title(one.benchmark),
            "Trained on": one.training,
            f"In {_BAND} before (%)": round(100 * one.share_before, 1),
            "After (%)": share_after_training(one),
            "Median move (semitones)": np.median(one.moved_semitones).round(2),
            "Largest move (semitones)": one.moved_semitones.max().round(2),
        }
        for one in learned
    )
    rows = {
        title(one.benchmark): {
            "Before training": Estimate(one.share_before),
            "After": Estimate(
                one.shares_after.mean(), min(one.shares_after), max(one.shares_after)
            ),
        }
        for one in learned
    }
    # The user's runs stay out of the stored studies' figures, which a short trial would move.
    sources = {
        "In the stored studies": [one for one in learned if one.benchmark.is_bundled],
        "In your runs": [one for one in learned if not one.benchmark.is_bundled],
    }
    text = " ".join(
        f"{whose}, {_movement(own, frontend)}" for whose, own in sources.items() if own
    )

    def draw() -> go.Figure:
        figure = rows_figure(rows, f"Filters centred in {_BAND} (%)", percent)
        return figure.update_xaxes(rangemode="tozero")

    return [text, Plot(draw, _KEY, "figure-2"), NamedTable(table, "figure-2")]


def share_after_training(filters: LearnedFilters) -> str:
    """Give the range over seeds, since a few seeds and a count of filters make no interval."""
    shares = 100 * filters.shares_after
    if len(shares) == 1:
        return f"{shares[0]:.1f} (one seed)"
    spread = f"{shares.min():.1f}–{shares.max():.1f} over" if np.ptp(shares) else "in all"
    return f"{shares.mean():.1f} ({spread} {len(shares)} seeds)"


def _movement(learned: list[LearnedFilters], frontend: str) -> str:
    """Speak of tonal speech, as the paper does, if any study is of that."""
    alike = [one for one in learned if one.training == TONAL]
    alike = alike or [one for one in learned if one.training == learned[0].training]
    before = np.mean([one.share_before for one in alike])
    after = np.mean([one.shares_after.mean() for one in alike])
    return (
        f"with {spelt_out(frontend)}, training takes the share of low filters from {before:.1%} "
        f"to {after:.1%} on {alike[0].training}."
    )
