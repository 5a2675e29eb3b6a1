"""Scores by group, as a figure."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from fairtone.auditing.result import Result
from fairtone.report.numbers import format_score
from fairtone.report.style import finish, group_colors, literal, shortened
from fairtone.stats.gaps import GroupScore, MetricGaps
from fairtone.wording import plural

# More points than this only blur, and make the figure heavy.
_MAX_SPEAKER_POINTS = 2000
_MAX_LABEL_CHARS = 40


def group_scores_figure(result: Result, metrics: list[str] | None = None) -> go.Figure:
    """Draw each group's score and 95% interval above its speakers' own scores."""
    names = list(result.metrics) if metrics is None else metrics
    available = [name for name in names if result.metrics[name].overall is not None]
    groups = list(next(iter(result.metrics.values())).groups_and_unknown)
    figure = make_subplots(cols=max(len(available), 1), shared_yaxes=True, horizontal_spacing=0.05)
    for column, name in enumerate(available, start=1):
        found = result.metrics[name]
        figure.add_traces(_traces(found, group_colors(groups), result.unit), rows=1, cols=column)
        figure.update_xaxes(
            title=axis_title(name, found),
            showgrid=True,
            zeroline=False,
            col=column,
        )
        # An error rate has no ceiling, so a tiny group's interval could squash all the others.
        scores = [(g.score, g.high or 0) for g in found.groups.values() if g.score is not None]
        if found.is_fraction and scores:
            highest_score, highest_end = np.max(scores, axis=0)
            if highest_end > (reach := max(1, 2 * highest_score)):
                figure.update_xaxes(range=[0, 100 * reach], col=column)
    if not available:
        figure.add_annotation(
            text="No scores are available.", showarrow=False, xref="paper", yref="paper"
        )
        figure.update_xaxes(visible=False)
    label_rows(figure, groups)
    figure.update_layout(showlegend=False)
    return finish(figure, height_px=110 + max(40 * len(groups), 70 * min(len(groups), 4)))


def axis_title(metric: str, found: MetricGaps) -> str:
    unit = "%" if found.is_fraction else found.unit
    title = literal(f"{metric} ({unit})" if unit else metric)
    return f"{title}, lower is better" if found.lower_is_better else title


def label_rows(figure: go.Figure, labels: list[str], max_chars: int = _MAX_LABEL_CHARS) -> None:
    """Name the rows 0, 1, 2 and so on, from the top."""
    figure.update_yaxes(
        tickvals=list(range(len(labels))),
        ticktext=[shortened(label, max_chars) for label in labels],
        range=[len(labels) - 0.4, -0.6],
        showgrid=False,
        zeroline=False,
    )


def error_bars(
    spans: Sequence[tuple[float | None, float | None, float | None]], scale: float, color: str
) -> dict[str, Any]:
    """Return Plotly's bars for each (low, value, high). A missing end draws none."""
    low, value, high = scale * np.array(spans, dtype=float).T
    return {
        "array": (high - value).tolist(),
        "arrayminus": (value - low).tolist(),
        "color": color,
        "thickness": 2.5,
        "width": 5,
    }


def _traces(found: MetricGaps, colors: dict[str, str], unit: str) -> list[go.Scatter]:
    scale = 100 if found.is_fraction else 1
    groups = found.groups_and_unknown
    traces = []
    for row, (name, group) in enumerate(groups.items()):
        if group.score is None:
            continue
        speakers = _spread_sample(found.speaker_scores[name], _MAX_SPEAKER_POINTS // len(groups))
        if speakers:
            traces.append(
                go.Scatter(
                    x=[scale * score for _, score in speakers],
                    # Three lanes keep speakers with like scores apart.
                    y=row + 0.2 + 0.06 * (np.arange(len(speakers)) % 3),
                    mode="markers",
                    marker={"color": colors[name], "size": 7, "opacity": 0.45},
                    hovertext=[
                        f"{literal(speaker)}: {format_score(found, score)}"
                        for speaker, score in speakers
                    ],
                    hoverinfo="text",
                )
            )
        dot = go.Scatter(
            x=[scale * group.score],
            y=[row],
            name=literal(name),
            mode="markers+text",
            text=[format_score(found, group.score)],
            textposition="top center",
            cliponaxis=False,
            marker={"color": colors[name], "size": 13},
            hovertext=[_describe(found, name, group, unit)],
            hoverinfo="text",
        )
        if group.low is not None and group.high is not None:
            dot.error_x = error_bars([(group.low, group.score, group.high)], scale, colors[name])
        traces.append(dot)
    return traces


def _spread_sample(scores: dict[str, float], limit: int) -> list[tuple[str, float]]:
    """Return at most ``limit`` speakers, evenly spaced from the worst to the best."""
    ranked = sorted(scores.items(), key=lambda speaker: speaker[1])
    picks = np.linspace(0, len(ranked) - 1, min(len(ranked), limit)).round().astype(int)
    return [ranked[pick] for pick in picks]


def _describe(found: MetricGaps, name: str, group: GroupScore, unit: str) -> str:
    lines = [f"{literal(name)}: {format_score(found, group.score)}", f"Clips: {group.clips}"]
    if group.speakers is not None:
        lines.append(f"{literal(plural(unit).capitalize())}: {group.speakers}")
    if group.low is not None:
        low, high = format_score(found, group.low), format_score(found, group.high)
        lines.append(f"95% interval: {low} to {high}")
    return "<br>".join(lines)
