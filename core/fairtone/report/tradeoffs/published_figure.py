"""The paper's points, to lay over ours."""

import pandas as pd

from fairtone.report.estimates import PUBLISHED
from fairtone.report.style import GREY
from fairtone.report.tradeoffs.marks import UNDIMMED, Trace, faded
from fairtone.studies.tradeoffs.published import published_points


def published_traces(metric: str, *, as_changes: bool) -> list[Trace]:
    """Join each unmitigated model, an open square, to its mitigated ones, open circles."""
    traces: list[Trace] = []
    for _, rows in published_points().table.groupby(["train", "test"], sort=False):
        coordinates = rows[[f"{metric} U", f"{metric} F"]]
        coordinates = (coordinates - coordinates.iloc[0] if as_changes else coordinates).to_numpy()
        for at in range(1, len(rows)):
            x, y = coordinates[[0, at]].T.tolist()
            traces.append(
                {
                    "x": x,
                    "y": y,
                    "name": PUBLISHED,
                    "legendgroup": PUBLISHED,
                    "legendrank": 1002,
                    "showlegend": not traces,
                    "mode": "lines+markers",
                    "line": {"color": faded(GREY, 0.4), "width": 1, "dash": "dashdot"},
                    "marker": {"color": GREY, "size": 9, "symbol": ["square-open", "circle-open"]},
                    **UNDIMMED,
                    "hovertext": [_hover(rows.iloc[row], metric) for row in (0, at)],
                    "hoverinfo": "text",
                }
            )
    return traces


def _hover(row: pd.Series, metric: str) -> str:
    strength = "" if pd.isna(row["strength"]) else f", λ = {row['strength']:g}"
    return (
        f"<b>{PUBLISHED}</b> (Table {row['table']})<br>{row['method']}{strength}<br>"
        f"Trained on {row['train']}, tested on {row['test']}<br>"
        f"U: {row[f'{metric} U']:.2f}, F: {row[f'{metric} F']:+.2f}"
    )
