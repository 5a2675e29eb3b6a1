"""The mel-bias paper's figures, from our measurements."""

import plotly.graph_objects as go

from fairtone.corpus.groups import UNKNOWN
from fairtone.frontends import LABELS
from fairtone.report.cultures.allocation import study_label
from fairtone.report.dots import error_bars, label_rows
from fairtone.report.estimates import PUBLISHED, points
from fairtone.report.probes.figures import MAX_GROUPS, dots_figure
from fairtone.report.style import (
    BLUE,
    FRONTEND_COLORS,
    GREY,
    OUTSIDE_LABEL_PX,
    SHADE,
    finish,
    frequency_axis,
    group_colors,
    literal,
)
from fairtone.stats.estimates import Estimate
from fairtone.studies.cultures.allocation import HIGH_HZ, LOW_HZ, LearnedFilters
from fairtone.studies.cultures.fairness_cost import CostPoint
from fairtone.studies.cultures.published import Domain, paper
from fairtone.studies.recognition.results import BenchmarkScores
from fairtone.studies.scores import MEL

_COST_TICKS = (0.5, 0.75, 1, 1.5, 2, 3, 5, 7, 10, 20)


def benchmark_figure(found: BenchmarkScores) -> go.Figure:
    """Figure 1: each front-end's score by group. Many groups, or one system, go down the page."""
    title = (
        f"{found.metric} (%, lower is better)" if found.lower_is_better else f"{found.metric} (%)"
    )
    systems = {LABELS.get(name, name): one.groups for name, one in found.systems.items()}
    if len(systems) > 1 and len(found.group_sizes) <= MAX_GROUPS:
        return dots_figure(systems, title)
    rows = {
        group: {name: own[group] for name, own in systems.items()} for group in found.group_sizes
    }
    return dots_figure(
        rows, title, colors={LABELS[name]: FRONTEND_COLORS[name] for name in LABELS}
    )


def languages_figure(found: BenchmarkScores) -> go.Figure:
    """Draw one recogniser's languages from the best served to the worst, coloured by tonality."""
    [one], tonality_of = found.systems.values(), found.benchmark.tonality_by_language
    ranked = sorted(one.groups.items(), key=lambda item: item[1].value)
    rows = {name: {tonality_of.get(name) or UNKNOWN: score} for name, score in ranked}
    return dots_figure(rows, f"{found.metric} (%, lower is better)")


def published_figure(domain: Domain) -> go.Figure:
    rows = {
        LABELS[name]: {group: Estimate(value / 100) for group, value in groups.items()}
        for name, groups in domain.scores.items()
    }
    figure = dots_figure(rows, f"{domain.metric}. {PUBLISHED}")
    return figure.update_traces(marker={"symbol": "diamond-open", "line_width": 2})


def allocation_figure(
    found: list[LearnedFilters], published_percent: float | None = None
) -> go.Figure:
    """Figure 2: the share of filters in 80–500 Hz before training, and after it in each seed."""
    figure, rows = go.Figure(), list(range(len(found)))
    for name, percents, color in (
        ("Before training", [100 * one.share_before for one in found], GREY),
        ("After", [100 * one.shares_after.mean() for one in found], BLUE),
    ):
        figure.add_bar(x=percents, y=rows, orientation="h", name=name, marker_color=color)
    figure.update_traces(
        texttemplate="%{x:.1f}%", textposition="outside", cliponaxis=False, hoverinfo="skip"
    )
    if published_percent:
        figure.add_vline(
            published_percent,
            line={"color": GREY, "dash": "dash"},
            annotation_text=f"{PUBLISHED}: {published_percent:g}%",
            annotation_position="top left",
        )
    figure.update_xaxes(title=f"Filters centred in {LOW_HZ}–{HIGH_HZ} Hz (%)", showgrid=True)
    label_rows(figure, [study_label(one) for one in found], max_chars=60)
    return finish(figure, height_px=110 + 60 * len(found)).update_layout(margin_r=OUTSIDE_LABEL_PX)


def movement_figure(found: list[LearnedFilters]) -> go.Figure:
    """Draw how far each filter moved, as the mean over seeds, against where it started."""
    figure, colors = go.Figure(), group_colors(study_label(one) for one in found)
    for one in found:
        figure.add_scatter(
            x=one.start_hz.mean(axis=0),
            y=one.moved_semitones.mean(axis=0),
            name=literal(study_label(one)),
            mode="lines+markers",
            line={"color": colors[study_label(one)], "width": 1.5},
            marker_size=5,
            hovertemplate="%{y:+.2f} semitones from %{x:.0f} Hz<extra></extra>",
        )
    figure.add_vrect(LOW_HZ, HIGH_HZ, fillcolor=SHADE, line_width=0, layer="below")
    figure.update_layout(
        xaxis=frequency_axis(50, 8000, between="<br>") | {"title": "Starting centre (note, Hz)"},
        yaxis_title="Move in training (semitones)",
        showlegend=True,
    )
    return finish(figure, height_px=380)


def cost_figure(cost_points: list[CostPoint], published: Domain | None = None) -> go.Figure:
    """Draw gap reduction against cost. A hollow dot narrows the gap by lowering the best group."""
    figure = go.Figure()
    figure.add_hline(0, line={"color": GREY, "width": 1})
    for point in cost_points:
        label, color, found = (
            LABELS[point.frontend],
            FRONTEND_COLORS[point.frontend],
            point.reduction,
        )
        figure.add_scatter(
            x=[point.cost],
            y=[100 * found.value],
            error_y=error_bars([(found.low, found.value, found.high)], 100, color),
            mode="markers+text",
            text=[f" {label}"],
            # Labels face away from the zero line, which would strike them through.
            textposition="top right" if found.value >= 0 else "bottom right",
            cliponaxis=False,
            marker={
                "color": color,
                "size": 14,
                "symbol": "circle-open" if point.levels_down else "circle",
                "line_width": 3 if point.levels_down else 0,
            },
            hovertext=f"{label}: {point.cost:.2f}× mel<br>Gap reduction (%): {points(found)}"
            f"<br>Worst group: {literal(point.worst_group)}, {point.worst.value:.1%}",
            hoverinfo="text",
            showlegend=False,
        )
    if published:
        names = [name for name in published.scores if name != MEL]
        figure.add_scatter(
            x=[paper().cost_against_mel[name] for name in names],
            y=[100 * published.gap_reduction(name) for name in names],
            name=f"{PUBLISHED} and hardware",
            mode="markers",
            marker={
                "color": [FRONTEND_COLORS[name] for name in names],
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
