"""An explanation in sentences, tables and figures."""

# Annotations would load Plotly's figures, which a terminal does not need.
from __future__ import annotations

import math

import pandas as pd
import plotly.graph_objects as go

from fairtone.auditing.explanation import LEAST_SHARE, Cause, Explanation
from fairtone.interventions.catalogue import INTERVENTIONS, PROPERTIES
from fairtone.interventions.noise import MatchedNoise
from fairtone.report.blocks import Caption, Heading, NamedTable, Part, Plot
from fairtone.report.dots import Dot, axis_title, dot_figure, error_bars, gap_title, scale_of
from fairtone.report.numbers import (
    MISSING,
    format_amount,
    format_change,
    format_number,
    format_p,
    format_score,
    format_share,
)
from fairtone.report.style import GREY, RED, finish, group_colors, literal, note_ticks, shortened
from fairtone.wording import counted

_LIKELY_SHARE = 1 / 3
_CURVES_KEY = (
    "Each group is moved towards the other and past it. Large dots are the groups where they are. "
    "Bars are 95% intervals. If the property is the whole cause, the two lines coincide."
)
_PROPERTIES_KEY = "Boxes hold the middle half of each group's sampled clips."
# The titles of three would run into each other on a phone.
_PANELS_IN_A_ROW = 2


def explanation_parts(found: Explanation) -> list[Part]:
    what = "share of the gap" if found.is_gap_established else "part of the gap"
    key = (
        f"The {what} that each change closes, against its control, with a 95% interval that "
        "allows for the number of changes tried. A filled dot is an established cause."
    )
    parts: list[Part] = [
        _finding(found),
        Plot(lambda: causes_figure(found), key),
        NamedTable(causes_table(found), "causes"),
        Caption(_method(found)),
    ]
    if len(found.curves):
        parts.append(Plot(lambda: curves_figure(found), _CURVES_KEY))
    return [
        *parts,
        Heading("How the groups' audio differs"),
        Plot(lambda: properties_figure(found), _PROPERTIES_KEY),
        NamedTable(_properties_table(found), "properties"),
    ]


def _finding(found: Explanation) -> str:
    worse, better = found.pair
    gap = f"the gap between {worse} and {better}"
    if not found.is_gap_established:
        text = f"No cause can be established, since {gap} could be chance."
        if (first := found.causes[0]).closed and first.closed.is_significant:
            text += f" The model does respond to {first.name}: {_effect(found, first)}."
        return text
    if control := found.sensitivity:
        recorded, processed = (
            format_score(found.gaps, s) for s in (control.recorded, control.processed)
        )
        return (
            "No cause can be established, since the model is sensitive to the processing itself. "
            f"A control that changes no property takes {found.result.lead_metric} for "
            f"{control.group} from {recorded} to {processed}, so the shares say little."
        )
    if not (established := [cause for cause in found.causes if cause.is_established]):
        text, first = f"None of these properties is shown to explain {gap}.", found.causes[0]
        if first.share and first.share.value >= _LIKELY_SHARE:
            return (
                f"{text} The likeliest is {cause_title(first)}, which closes "
                f"{format_share(first.share)}: {_effect(found, first)}. It would take more "
                "speakers to establish that."
            )
        return f"{text} Its cause may lie elsewhere, such as in accent, content or the labels."
    # A single property says more than the combination that holds it.
    first = next((c for c in established if not c.combines), established[0])
    text = f"Changing {cause_title(first)} closes {format_share(first.share)} of {gap}. "
    text += f"{_effect(found, first).replace('with', 'With', 1)}."
    for cause in (cause for cause in established if cause is not first):
        text += f" Changing {cause_title(cause)} closes {format_share(cause.share)}."
    if (left := found.unexplained) and left.value > 0:
        text += f" With all of these changed at once, {format_share(left)} stays unexplained."
    elif left:
        text += " With all of these changed at once, none of the gap is left."
    return text


def causes_headline(found: Explanation) -> str:
    if found.sensitivity:
        return "No cause is established, since the model is sensitive to the processing itself."
    if not (established := [cause for cause in found.causes if cause.is_established]):
        if (first := found.causes[0]).share and first.share.value >= _LIKELY_SHARE:
            return f"No cause is established. The likeliest is {cause_title(first)}."
        return "No cause is established."
    shares = [f"{cause_title(c)} closes {c.share.value:.0%}" for c in established[:3] if c.share]
    shares[0] += " of the gap"
    return f"Changing {', and changing '.join(shares)}."


def causes_table(found: Explanation) -> pd.DataFrame:
    gaps, rows = found.gaps, []
    for cause in found.causes:
        row = {"Property": cause.name, "Change": "cannot be measured in this audio"}
        if cause.change and not cause.was_tried:
            row["Change"] = "none, as the groups are alike"
        elif cause.change and cause.closed and cause.scores:
            row |= {
                "Change": f"{cause.group}: {cause.change.words}",
                "Control → changed": " → ".join(format_score(gaps, s) for s in cause.scores),
                "Gap closed": format_change(gaps, cause.closed),
                "Share": format_share(cause.share),
                "p": format_p(cause.closed.p_value),
            }
        rows.append(row | {"Established": "yes" if cause.is_established else "no"})
    columns = ["Property", "Change", "Control → changed", "Gap closed", "Share", "p"]
    return pd.DataFrame(rows, columns=[*columns, "Established"]).fillna("")


def _method(found: Explanation) -> str:
    samples = []
    for group in found.pair:
        clips = found.measurements[found.measurements["group"] == group]
        sample = counted(len(clips), "clip")
        if found.result.speaker:
            sample += f" from {counted(clips['speaker'].nunique(), found.result.unit)}"
        samples.append(f"{sample} in {group}")
    notes = [
        f"The experiments used {' and '.join(samples)}. On those, the gap in "
        f"{found.result.lead_metric} is {format_amount(found.gaps, found.sample_gap)}.",
        "Shares need not add up to 100%: causes overlap, and voice is pitch and formants "
        "together. A share can be negative, or over 100%.",
        f"An established cause closes at least {LEAST_SHARE:.0%} of an established gap, with p "
        "under 0.05 after correcting for the number of changes tried.",
    ]
    if any(isinstance(cause.change, MatchedNoise) for cause in found.causes):
        notes.append("Matched noise has the spectrum of the other group's own.")
    return " ".join(notes)


def _properties_table(found: Explanation) -> pd.DataFrame:
    """Return each group's typical values, and whether the two compared groups differ."""
    rows = [
        [
            PROPERTIES[name].title,
            *(MISSING if math.isnan(v) else PROPERTIES[name].text(v) for v in found.typical[name]),
            format_p(found.difference_p_value(name)),
        ]
        for name in found.typical
    ]
    test = "p, {} against {}".format(*found.pair)
    return pd.DataFrame(rows, columns=["Median property", *found.typical.index, test])


def cause_title(cause: Cause) -> str:
    return f"{cause.name} ({' and '.join(cause.combines)})" if cause.combines else cause.name


def _effect(found: Explanation, cause: Cause) -> str:
    assert cause.scores and cause.change
    control, changed = (format_score(found.gaps, score) for score in cause.scores)
    return (
        f"with {cause.change.words}, {found.result.lead_metric} for {cause.group} goes "
        f"from {control} to {changed}"
    )


def causes_figure(found: Explanation) -> go.Figure:
    """Draw shares of the gap, or if there are none, the points by which it narrows."""
    has_shares = any(cause.share for cause in found.causes)
    gaps, dots, untried = found.gaps, [], {}
    for row, cause in enumerate(found.causes):
        closed = cause.share if has_shares else cause.closed
        if closed is None or not cause.was_tried:
            untried[row] = "the groups are alike" if cause.change else "cannot be measured"
            continue
        label = f"{closed.value:z.0%}" if has_shares else format_number(gaps, closed.value)
        color = RED if cause.is_established else GREY
        dots.append(Dot(row, closed, color, label=label, is_filled=cause.is_established))
    title, scale = "Share of the gap that is closed (%)", 100
    if not has_shares:
        title, scale = gap_title("Gap closed", gaps), scale_of(gaps)
    rows = list(map(cause_title, found.causes))
    figure = dot_figure(dots, rows, [title], scale=scale, has_zero_line=True, row_px=40)
    for row, words in untried.items():
        figure.add_annotation(
            x=0, y=row, text=words, showarrow=False, xanchor="left", font_color=GREY, xshift=6
        )
    if has_shares:
        figure.add_vline(100, line={"color": GREY, "width": 1, "dash": "dot"})
    return figure


def properties_figure(found: Explanation) -> go.Figure:
    clips = found.measurements
    names = [name for name in found.typical if clips[name].notna().any()]
    rows = max(-(-len(names) // _PANELS_IN_A_ROW), 1)
    figure = go.Figure().set_subplots(
        rows, _PANELS_IN_A_ROW, shared_yaxes=True, vertical_spacing=0.5 / rows
    )
    colors = group_colors(found.result.grouping.group_names)
    for number, name in enumerate(names):
        place = {"row": number // _PANELS_IN_A_ROW + 1, "col": number % _PANELS_IN_A_ROW + 1}
        for group, values in clips.groupby("group")[name]:
            label = shortened(group, 24)
            figure.add_box(
                x=values, name=label, marker={"color": colors[group], "size": 3}, **place
            )
        figure.update_xaxes(title=_axis_title(name), showgrid=True, **place)
        if name == "pitch_midi":
            figure.update_xaxes(_pitch_ticks(clips[name].min(), clips[name].max()), **place)
    figure.update_yaxes(type="category", autorange="reversed").update_layout(showlegend=False)
    return finish(figure, height_px=40 + rows * (100 + 28 * clips["group"].nunique()))


def curves_figure(found: Explanation) -> go.Figure:
    panels = list(found.curves.groupby("cause", sort=False))
    titles = [f"Changing {' and '.join(INTERVENTIONS[c].combines or [c])}" for c, _ in panels]
    figure = go.Figure().set_subplots(cols=len(panels), shared_yaxes=True, subplot_titles=titles)
    colors = group_colors(found.result.grouping.group_names)
    scale = scale_of(found.gaps)
    for column, (_, curves) in enumerate(panels, start=1):
        for group, points in curves.sort_values("value").groupby("group"):
            bars = error_bars(points[["low", "score", "high"]].to_numpy(), scale, colors[group])
            figure.add_scatter(
                x=points["value"],
                y=scale * points["score"],
                name=literal(group),
                legendgroup=group,
                showlegend=column == 1,
                mode="lines+markers",
                line_color=colors[group],
                marker={
                    "size": [7 if moved else 16 for moved in points["fraction"]],
                    "opacity": 1,
                },
                error_y=bars | {"thickness": 1, "width": 3},
                hovertemplate="%{y:.3g}",
                row=1,
                col=column,
            )
        name, values = curves["property"].iloc[0], curves["value"]
        figure.update_xaxes(title=_axis_title(name), col=column)
        if name == "pitch_midi":
            figure.update_xaxes(_pitch_ticks(values.min(), values.max()), col=column)
    figure.update_yaxes(title=axis_title(found.result.lead_metric, found.gaps), col=1)
    figure.update_annotations(font_size=14)
    return finish(figure, height_px=380).update_layout(legend_y=1.08, margin_t=60)


def _axis_title(name: str) -> str:
    return f"{PROPERTIES[name].title} ({PROPERTIES[name].unit})"


def _pitch_ticks(low_midi: float, high_midi: float) -> dict[str, list]:
    """Keep every second tick, since a panel is narrow."""
    return {key: ticks[::2] for key, ticks in note_ticks(low_midi - 1, high_midi + 1).items()}
