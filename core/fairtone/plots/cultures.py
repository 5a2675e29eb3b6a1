"""The mel-bias paper's figures, from our measurements."""

import plotly.graph_objects as go

from fairtone.cultures.fairness_cost import Point
from fairtone.cultures.published import MARK, Domain, paper
from fairtone.frontends import LABELS
from fairtone.plots.frontend_layout import COLORS
from fairtone.plots.gaps import error_bars
from fairtone.plots.style import GREY, finish, literal
from fairtone.probes.estimates import BASELINE

_COST_TICKS = (0.5, 0.75, 1, 1.5, 2, 3, 5, 7, 10, 20)


def cost_figure(points: list[Point], published: Domain | None = None) -> go.Figure:
    """Draw gap reduction against cost. A hollow dot narrows the gap by lowering the best group."""
    figure = go.Figure()
    figure.add_hline(0, line={"color": GREY, "width": 1})
    for point in points:
        label, color, found = LABELS[point.frontend], COLORS[point.frontend], point.reduction
        figure.add_scatter(
            x=[point.cost],
            y=[100 * found.value],
            error_y=error_bars([(found.low, found.value, found.high)], 100, color),
            mode="markers+text",
            text=[f" {label}"],
            textposition="top right",
            cliponaxis=False,
            marker={
                "color": color,
                "size": 14,
                "symbol": "circle-open" if point.levels_down else "circle",
                "line_width": 3 * point.levels_down,
            },
            hovertext=f"{label}: {point.cost:.2f}× mel<br>Gap reduction (%): {found.text('+')}"
            f"<br>Worst group: {literal(point.worst_group)}, {point.worst.value:.1%}",
            hoverinfo="text",
            showlegend=False,
        )
    if published:
        names = [name for name in published.scores if name != BASELINE]
        figure.add_scatter(
            x=[paper().cost_against_mel[name] for name in names],
            y=[100 * published.gap_reduction(name) for name in names],
            name=f"{MARK} and hardware",
            mode="markers",
            marker={
                "color": [COLORS[name] for name in names],
                "symbol": "diamond-open",
                "size": 9,
                "line_width": 1.5,
            },
            text=[LABELS[name] for name in names],
            hovertemplate="%{text}, as published: %{y:.0f}% at %{x}×<extra></extra>",
            showlegend=True,
        )
    figure.update_layout(
        xaxis={
            "title": "Cost of the front-end (× mel, lower is cheaper)",
            "type": "log",
            "tickvals": _COST_TICKS,
            "showgrid": True,
        },
        yaxis={"title": "Reduction of mel's gap (%)", "zeroline": False},
    )
    return finish(figure, height_px=440)
