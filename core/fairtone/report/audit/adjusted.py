"""An adjusted gap in sentences, a figure and a table."""

# Annotations would load Plotly's figures, which a terminal does not need.
from __future__ import annotations

from collections.abc import Mapping
from functools import partial

import pandas as pd
import plotly.graph_objects as go

from fairtone.auditing.result import Result
from fairtone.report.blocks import Caption, Heading, NamedTable, Part, Plot
from fairtone.report.dots import Dot, dot_figure, gap_title, scale_of
from fairtone.report.numbers import (
    format_amount,
    format_difference,
    format_interval,
    format_p,
    format_share,
    format_support,
)
from fairtone.report.style import PINK
from fairtone.stats.gaps import MetricGaps

_METHOD = (
    "Adjusting only observes: it compares clips that are alike in these columns, and whatever "
    "goes with them is held equal too. Only an experiment on the audio tests a cause."
)
_TABLE_KEY = (
    "Both gaps are the best group's lead over the worst. A column's share, with its 95% interval, "
    "is what goes when it alone is held equal, so shares need not add up."
)


def adjusted_parts(result: Result, metric: str | None = None) -> list[Part]:
    """Return the gaps that are left with columns held equal. The figure is of ``metric``."""
    table = _table(result.metrics, "System" if result.options.system else "Metric")
    if table.empty:
        return []
    parts: list[Part] = [Heading("Adjusted gap")]
    metric = metric or result.lead_metric
    if not result.options.system and (gaps := result.metrics[metric]).adjusted:
        parts.append(adjusted_finding(gaps, metric))
        if gaps.adjusted.remaining:
            key = "Bars are 95% intervals. Chance is unlikely to explain a filled dot."
            parts.append(Plot(partial(_figure, gaps, metric), key, "adjusted"))
    return [*parts, NamedTable(table, "adjusted"), Caption(_TABLE_KEY), _METHOD]


def adjusted_finding(gaps: MetricGaps, metric: str) -> str:
    adjusted = gaps.adjusted
    assert adjusted
    columns, groups = " and ".join(adjusted.columns), f"{gaps.worst_group} and {gaps.best_group}"
    if (left := adjusted.remaining) is None:
        return f"The groups {groups} barely overlap in {columns}, so there is no adjusted gap."
    text = (
        f"With {columns} held equal, the gap in {metric} between {groups} goes from "
        f"{format_amount(gaps, adjusted.gap)} to {format_amount(gaps, left.value)}"
        f"{format_support(gaps, left)}."
    )
    if left.p_value is None:
        return text
    if not left.is_significant:
        return f"{text} What is left could be chance."
    if left.value < 0:
        return f"{text} So among like clips, it is {gaps.best_group} that is served worse."
    return f"{text} Chance is unlikely to explain what is left."


def _table(rows: Mapping[str, MetricGaps], kind: str) -> pd.DataFrame:
    """Return a row for each metric or system."""
    records = []
    for name, gaps in rows.items():
        if adjusted := gaps.adjusted:
            left = adjusted.remaining
            records.append(
                {
                    kind: name,
                    "Worst group": gaps.worst_group,
                    "Best group": gaps.best_group,
                    "Gap": format_difference(gaps, adjusted.gap),
                    "Adjusted gap": format_difference(gaps, left.value if left else None),
                    "95% interval": format_interval(gaps, left),
                    "p": format_p(left.p_value if left else None),
                    **{
                        f"Share of {c}": format_share(adjusted.shares.get(c))
                        for c in adjusted.columns
                    },
                }
            )
    return pd.DataFrame(records)


def _figure(gaps: MetricGaps, metric: str) -> go.Figure:
    assert gaps.adjusted and gaps.adjusted.remaining
    held = f"At equal {' and '.join(gaps.adjusted.columns)}"
    rows = {"As measured": gaps.widest_gap, held: gaps.adjusted.remaining}
    dots = []
    for row, (name, gap) in enumerate(rows.items()):
        amount = format_difference(gaps, gap.value)
        hover = [f"{name}: {amount}{format_support(gaps, gap)}"]
        dots.append(Dot(row, gap, PINK, "", amount, hover, gap.is_significant))
    titles = [gap_title(f"Gap in {metric}", gaps)]
    return dot_figure(
        dots, list(rows), titles, scale=scale_of(gaps), has_zero_line=True, row_px=60
    )
