"""Each group before and after a repair, as a figure."""

import plotly.graph_objects as go

from fairtone.auditing.repair_outcome import RepairOutcome
from fairtone.report.audit.gap_figures import axis_title, label_rows
from fairtone.report.numbers import format_score
from fairtone.report.style import finish, group_colors


def repair_figure(found: RepairOutcome) -> go.Figure:
    figure, colors = go.Figure(), group_colors(found.groups)
    for row, (name, change) in enumerate(found.groups.items()):
        scores = change.before, change.after
        before, after = (format_score(found.before, score) for score in scores)
        figure.add_scatter(
            x=[100 * score for score in scores],
            y=[row, row],
            mode="lines+markers+text",
            text=["", f"{after}, unchanged"] if before == after else [before, after],
            textposition=["bottom center", "top center"],
            cliponaxis=False,
            line={"color": colors[name], "width": 2},
            marker={"symbol": ["circle-open", "circle"], "size": 14, "line_width": [2, 0]},
            hoverinfo="text",
        )
    figure.update_xaxes(title=axis_title(found.result.lead_metric, found.before), showgrid=True)
    label_rows(figure, list(found.groups))
    return finish(figure.update_layout(showlegend=False), height_px=110 + 65 * len(found.groups))
