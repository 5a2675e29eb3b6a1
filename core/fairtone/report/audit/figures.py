"""One system's scores by group, and its DET curves, as figures."""

# Annotations would load Plotly's figures, which a terminal does not need.
from __future__ import annotations

import numpy as np
import plotly.graph_objects as go
from scipy.special import ndtri

from fairtone.auditing.result import Result
from fairtone.report.dots import Dot, axis_title, dot_figure, scale_of
from fairtone.report.numbers import (
    format_estimate,
    format_score,
)
from fairtone.report.style import GREY, finish, group_colors, literal
from fairtone.stats.detection import Detection
from fairtone.wording import counted

# More points than this only blur, and make the figure heavy.
_MAX_SPEAKER_POINTS = 2000
_DET_TICKS = (0.1, 0.5, 1, 2, 5, 10, 20, 40, 60)
_DET_STEPS = 25


def group_scores_figure(result: Result, metric: str, names_speakers: bool) -> go.Figure:
    """Draw each group's score and 95% interval above its speakers' own scores.

    A report goes to other people, so only a page names the speakers.
    """
    gaps = result.metrics[metric]
    groups, scale = gaps.groups_and_unknown, scale_of(gaps)
    colors, dots = group_colors(groups), []
    for row, (name, group) in enumerate(groups.items()):
        if not (score := group.estimate):
            continue
        hover = [f"{name}: {format_estimate(gaps, score)}", counted(group.clips, "clip")]
        if group.speakers is not None:
            hover.append(counted(group.speakers, result.unit))
        dots.append(Dot(row, score, colors[name], name, format_score(gaps, group.score), hover))
    row_px = max(40, 70 * min(len(groups), 4) // len(groups))
    figure = dot_figure(dots, list(groups), [axis_title(metric, gaps)], scale=scale, row_px=row_px)
    if not dots:
        figure.add_annotation(text="No scores are available.", showarrow=False, xref="paper")
        return figure.update_xaxes(visible=False)

    for dot in dots:
        scores = gaps.speaker_scores[dot.series]
        speakers = _spread_sample(scores, _MAX_SPEAKER_POINTS // len(groups))
        names = speakers if names_speakers else [result.unit] * len(speakers)
        figure.add_scatter(
            x=[scale * scores[speaker] for speaker in speakers],
            # Three lanes keep speakers with like scores apart.
            y=dot.row + 0.2 + 0.06 * (np.arange(len(speakers)) % 3),
            mode="markers",
            marker={"color": dot.color, "size": 7, "opacity": 0.45},
            hovertext=[
                literal(f"{name}: {format_score(gaps, scores[speaker])}")
                for name, speaker in zip(names, speakers, strict=True)
            ],
            hoverinfo="text",
        )
    # An error rate has no ceiling, so a tiny group's interval could squash all the others.
    reach = max(1, 2 * max(dot.estimate.value for dot in dots))
    if gaps.is_fraction and any((dot.estimate.high or 0) > reach for dot in dots):
        figure.update_xaxes(range=[0, 100 * reach])
    return figure


def det_figure(result: Result) -> go.Figure:
    """Draw each group's two errors against each other, on the scale of normal deviates."""
    metric = next(one for one in result.scoring.values() if isinstance(one, Detection))
    parts = result.grouping.by_group(result.rows[metric.is_scored[result.rows]])
    curves = {name: metric.curve(rows) for name, rows in parts.items() if metric.has_score(rows)}
    colors, ends = group_colors(parts), ndtri([_DET_TICKS[0] / 200, _DET_TICKS[-1] / 100])
    line = {"color": GREY, "dash": "dot", "width": 1}
    figure = go.Figure(go.Scatter(x=ends, y=ends, mode="lines", line=line, showlegend=False))
    for name, curve in curves.items():
        rates = np.stack([curve.fpr, curve.fnr])
        deviates = ndtri(rates.clip(1e-6, 1 - 1e-6))
        # A point for each trial would make the figure heavy, and show no more.
        _, drawn = np.unique(np.round(_DET_STEPS * (deviates[1] - deviates[0])), return_index=True)
        shared = np.searchsorted(curve.thresholds, [0])
        for mode, points in ("lines", drawn), ("markers", shared):
            figure.add_scatter(
                x=deviates[0, points],
                y=deviates[1, points],
                mode=mode,
                name=literal(name),
                legendgroup=name,
                showlegend=mode == "lines",
                line_color=colors[name],
                marker={"color": colors[name], "size": 11},
                hovertext=[
                    literal(f"{name}: FPR {fpr:.2%}, FNR {fnr:.2%}")
                    for fpr, fnr in rates[:, points].T
                ],
                hoverinfo="text",
            )
    ticks = {"tickvals": ndtri(np.divide(_DET_TICKS, 100)), "ticktext": list(map(str, _DET_TICKS))}
    axis = {**ticks, "range": ends, "showgrid": True, "zeroline": False}
    figure.update_xaxes(title="False positive rate (%)", **axis)
    figure.update_yaxes(title="False negative rate (%)", **axis)
    return finish(figure, height_px=480)


def _spread_sample(scores: dict[str, float], limit: int) -> list[str]:
    """Return at most ``limit`` speakers, evenly spaced from the worst to the best."""
    ranked = sorted(scores, key=scores.__getitem__)
    picks = np.linspace(0, len(ranked) - 1, min(len(ranked), limit)).round().astype(int)
    return [ranked[pick] for pick in picks]
