"""A run's curves: its losses, and its scores on the valid split."""

from itertools import cycle, product

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from fairtone.plots.style import PALETTE, finish, literal

_LEAD_METRICS = ("COnP", "RPA", "CER", "F1")
# The score by which the best model is kept only repeats another.
_REPEATS = ("lead", "1 - CER")


def curves_figure(curves: pd.DataFrame, step_count: int | None = None) -> go.Figure:
    """The steps that are still to come are left blank, so the axis stays still during a run."""
    scores = _scores(curves)
    losses = curves.drop(scores.index)
    panels = [
        ("Loss", losses[~losses["name"].isin(_REPEATS)], 1),
        ("Valid score (%)", scores, 100),
    ]
    panels = [panel for panel in panels if len(panel[1])]
    figure = finish(make_subplots(cols=len(panels), horizontal_spacing=0.08), 360)
    for column, (title, points, scale) in enumerate(panels, 1):
        legend, axis = ("legend", "xaxis") if column == 1 else ("legend2", "xaxis2")
        looks = cycle(product(("solid", "dot", "dash"), PALETTE))
        for (split, name), line in points.groupby(["split", "name"], sort=False):
            dash, color = next(looks)
            label = literal(f"valid {name}" if split == "valid" and scale == 1 else name)
            trace = go.Scatter(
                x=line["step"],
                y=line["value"] * scale,
                name=label,
                mode="lines+markers" if split == "valid" or len(line) == 1 else "lines",
                line={"color": color, "dash": dash, "width": 2},
                hovertemplate=f"{label}: %{{y:.3g}} at step %{{x}}<extra></extra>",
                legend=legend,
            )
            figure.add_trace(trace, row=1, col=column)
        figure.update_yaxes(title_text=title, rangemode="tozero", row=1, col=column)
        left, right = figure.layout[axis].domain
        place = {"orientation": "h", "x": left, "y": 1, "yanchor": "bottom"}
        figure.update_layout(
            {legend: place | {"entrywidthmode": "fraction", "entrywidth": (right - left) / 3}}
        )
    last = step_count or curves["step"].max()
    return figure.update_xaxes(title_text="Step", range=[0, 1.02 * last])


def curves_finding(curves: pd.DataFrame) -> str:
    scores = _scores(curves)
    points = scores if len(scores) else curves
    names = list(points["name"].unique())
    name = next((n for lead in _LEAD_METRICS for n in names if n.endswith(lead)), names[0])
    line = points[points["name"] == name]
    first, last = line.iloc[0], line.iloc[-1]
    if len(scores):
        subject, shown = f"On the valid split, {name}", "{:.1%}".format
    else:
        subject, shown = f"The training loss '{name}'", "{:.3g}".format
    before = f", from {shown(first['value'])} at step {first['step']:,}" * (len(line) > 1)
    return f"{subject} is {shown(last['value'])} at step {last['step']:,}{before}."


def _scores(curves: pd.DataFrame) -> pd.DataFrame:
    names = curves["name"]
    return curves[(curves["split"] == "valid") & ~names.isin(("loss", *_REPEATS))]
