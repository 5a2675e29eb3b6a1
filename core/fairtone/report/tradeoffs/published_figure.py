"""The paper's points, to lay over ours."""

import pandas as pd

from fairtone.report.style import GREY
from fairtone.report.tradeoffs.marks import UNDIMMED, Trace, faded
from fairtone.studies.tradeoffs.published import published

MARK = "Published, on other data"


def published_traces(metric: str, *, as_changes: bool) -> list[Trace]:
    """Join each unmitigated model, an open square, to its mitigated ones, open circles."""
    traces: list[Trace] = []
    for _, rows in published().table.groupby(["train", "test"], sort=False):
        places = rows[[f"{metric} U", f"{metric} F"]]
        places = (places - places.iloc[0] * as_changes).to_numpy()
        for at in range(1, len(rows)):
            x, y = places[[0, at]].T.tolist()
            traces.append(
                {
                    "x": x,
                    "y": y,
                    "name": MARK,
                    "legendgroup": MARK,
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
        f"<b>{MARK}</b> (Table {row['table']})<br>{row['method']}{strength}<br>"
        f"Trained on {row['train']}, tested on {row['test']}<br>"
        f"U: {row[f'{metric} U']:.2f}, F: {row[f'{metric} F']:+.2f}"
    )
