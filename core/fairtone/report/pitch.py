"""Where each group of a corpus sings, in words and as a figure."""

from __future__ import annotations

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fairtone.corpus.groups import UNKNOWN
from fairtone.corpus.statistics import PitchHistogram
from fairtone.pitch import midi_to_hz, note_name
from fairtone.report.style import (
    PALETTE,
    SKY,
    finish,
    group_colors,
    literal,
    note_ticks,
    shortened,
    translucent,
)
from fairtone.wording import listed

# Past this many, overlaid outlines cannot be followed, and each group gets a row instead.
_MAX_OVERLAID_GROUPS = len(PALETTE) + 1
_MAX_ROWS = 60
_RARE_FRACTION = 0.005
_MAX_LABEL_CHARS = 30


def pitch_text(pitch_midi: float) -> str:
    return f"{note_name(pitch_midi)} ({float(midi_to_hz(pitch_midi)):.0f} Hz)"


def pitch_finding(histogram: PitchHistogram) -> str:
    """Say in one sentence where the groups sing, and how much pitch they have in common."""
    if not histogram.distributions:
        return "Pitch is not available: no clip has notes or a pitch track with anything sung."
    groups = [group for group in histogram.distributions if group != UNKNOWN] or [UNKNOWN]
    medians = {group: histogram.median_midi(group) or 0 for group in groups}
    groups.sort(key=medians.__getitem__)
    low, high = (f"{pitch_text(medians[group])} for {group}" for group in (groups[0], groups[-1]))
    subject = _median_title(histogram)
    if len(groups) == 1:
        return f"{subject} is {low}."
    overlap = f"distributions overlap by {histogram.overlap(groups[0], groups[-1]):.0%}"
    if len(groups) == 2:
        return f"{subject} is {low} and {high}, and their {overlap}."
    return f"{subject} runs from {low} to {high}, and those two {overlap}."


def pitch_coverage(histogram: PitchHistogram) -> str:
    """Say which clips a histogram rests on, and which groups it cannot show."""
    clips = f"{histogram.counted_clips:,} of {histogram.clips:,} clips"
    sentences = [f"{histogram.unit.capitalize()} at the nearest semitone, from {clips}."]
    if histogram.model_labelled_clips:
        sentences.append(f"Model-labelled clips: {histogram.model_labelled_clips:,}.")
    if missing := [name for name, sung in histogram.amounts.items() if sung is None]:
        sentences.append(f"Not available for {listed(missing)}.")
    return " ".join(sentences)


def with_medians(totals: pd.DataFrame, histogram: PitchHistogram) -> pd.DataFrame:
    """Add each group's median pitch to `group_totals`, rounded for display."""
    medians = map(histogram.median_midi, totals.iloc[:, 0])
    named = pd.array([None if pitch is None else pitch_text(pitch) for pitch in medians], "string")
    return totals.round(1).assign(**{_median_title(histogram): named})


def distribution_figure(histogram: PitchHistogram) -> go.Figure:
    """Draw each group's pitch distribution, above each group's share of every pitch."""
    groups = len(histogram.distributions)
    if not groups:
        figure = go.Figure().update_xaxes(visible=False).update_yaxes(visible=False)
        figure.add_annotation(
            text="Pitch is not available.", showarrow=False, xref="paper", yref="paper"
        )
        return finish(figure, height_px=120)
    if groups > _MAX_OVERLAID_GROUPS:
        return _rows_figure(histogram)

    colors = group_colors(histogram.amounts)
    figure = go.Figure(_outlines(histogram, colors)).update_layout(
        xaxis=_pitch_axis(histogram),
        yaxis={"title": f"Group's {histogram.unit} (%)", "rangemode": "tozero"},
        legend_traceorder="normal",
        showlegend=True,
    )
    if groups == 1:
        return finish(figure, height_px=330)
    figure.add_traces(_share_bars(histogram, colors)).update_layout(
        xaxis_anchor="y2",
        yaxis_domain=[0.37, 1],
        yaxis2={
            "title": "Share of pitch (%)",
            "domain": [0, 0.31],
            "range": [0, 100],
            "dtick": 50,
        },
        barmode="stack",
        bargap=0.1,
    )
    return finish(figure, height_px=460)


def distribution_key(histogram: PitchHistogram) -> str:
    """Say how to read `distribution_figure`."""
    if not 1 < len(histogram.distributions) <= _MAX_OVERLAID_GROUPS:
        return "Each group adds up to 100%."
    return (
        "Above, each group adds up to 100%. Below, each pitch does, so larger groups weigh more; "
        "faint bars rest on little singing."
    )


def _median_title(histogram: PitchHistogram) -> str:
    return "Median pitch" + (f" ({', '.join(histogram.marks)})" if histogram.marks else "")


def _outlines(histogram: PitchHistogram, colors: dict[str, str]) -> list[go.Scatter]:
    # An empty semitone at each end brings the outline down to the axis.
    pitches = [histogram.pitches_midi[0] - 1, *histogram.pitches_midi]
    pitches.append(pitches[-1] + 1)
    distributions = histogram.distributions
    opacity = 0.25 if len(distributions) <= 3 else 0.08
    return [
        go.Scatter(
            x=pitches,
            y=np.pad(100 * fractions, 1),
            name=shortened(name, _MAX_LABEL_CHARS),
            legendgroup=name,
            mode="lines",
            line={"color": colors[name], "shape": "hvh", "width": 2},
            fill="tozeroy",
            fillcolor=translucent(colors[name], opacity),
            hovertext=["", *_describe(histogram, name, fractions, f"its {histogram.unit}"), ""],
            hoverinfo="text",
        )
        for name, fractions in distributions.items()
    ]


def _share_bars(histogram: PitchHistogram, colors: dict[str, str]) -> list[go.Bar]:
    # One stray note would otherwise look as sure as a pitch that everybody sings.
    is_rare = np.max(list(histogram.distributions.values()), axis=0) < _RARE_FRACTION
    opacity = np.where(is_rare, 0.3, 1.0)
    return [
        go.Bar(
            x=histogram.pitches_midi,
            y=100 * share,
            yaxis="y2",
            name=shortened(name, _MAX_LABEL_CHARS),
            legendgroup=name,
            showlegend=False,
            marker={"color": colors[name], "line_width": 0, "opacity": opacity},
            hovertext=_describe(histogram, name, share, "this pitch"),
            hoverinfo="text",
        )
        for name, share in histogram.shares.items()
    ]


def _rows_figure(histogram: PitchHistogram) -> go.Figure:
    """A row for each of many groups, from the highest voice down."""
    distributions = histogram.distributions
    ranked = sorted(distributions, key=lambda name: -distributions[name] @ histogram.pitches_midi)
    picks = np.linspace(0, len(ranked) - 1, min(len(ranked), _MAX_ROWS)).round().astype(int)
    names = [ranked[pick] for pick in picks]
    of_what = f"its {histogram.unit}"
    figure = go.Figure(
        go.Heatmap(
            x=histogram.pitches_midi,
            z=[100 * distributions[name] for name in names],
            ygap=2,
            colorscale=[translucent(SKY, 0), SKY, PALETTE[1]],
            colorbar={"title": {"text": f"Group's {histogram.unit} (%)", "side": "right"}},
            hovertext=[_describe(histogram, name, distributions[name], of_what) for name in names],
            hoverinfo="text",
        )
    )
    shown = f" ({len(names)} of {len(ranked):,})" if len(names) < len(ranked) else ""
    figure.update_xaxes(_pitch_axis(histogram))
    figure.update_yaxes(
        title=literal(histogram.by) + shown,
        tickvals=list(range(len(names))),
        ticktext=[shortened(name, _MAX_LABEL_CHARS) for name in names],
        autorange="reversed",
        showgrid=False,
        zeroline=False,
    )
    return finish(figure, height_px=120 + 20 * len(names))


def _pitch_axis(histogram: PitchHistogram) -> dict[str, object]:
    low, high = histogram.pitches_midi[0] - 1, histogram.pitches_midi[-1] + 1
    # The marks stand in the figure itself, so that they survive a screenshot.
    title = " · ".join(["Pitch (note, Hz)", *histogram.marks])
    return {"title": title, "range": [low, high], **note_ticks(low, high, before_hz="<br>")}


def _describe(
    histogram: PitchHistogram, name: str, fractions: np.ndarray, of_what: str
) -> list[str]:
    amounts = histogram.amounts[name] or []
    digits = 1 if histogram.unit == "seconds" else 0
    return [
        f"{literal(name)} at {note_name(pitch)}<br>{amount:,.{digits}f} {histogram.unit}"
        f"<br>{np.nan_to_num(fraction):.1%} of {of_what}"
        for pitch, amount, fraction in zip(histogram.pitches_midi, amounts, fractions, strict=True)
    ]
