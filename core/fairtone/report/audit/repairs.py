"""A repair in sentences, tables and figures."""

# Annotations would load Plotly's figures, which a terminal does not need.
from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fairtone.auditing.repair_outcome import LORA, RepairOutcome
from fairtone.interventions.catalogue import PROPERTIES
from fairtone.report.blocks import Caption, Heading, NamedTable, Part, Plot
from fairtone.report.dots import axis_title, dot_figure, gap_title, scale_of
from fairtone.report.numbers import (
    METRICS_IN_WORDS,
    format_amount,
    format_difference,
    format_interval,
    format_p,
    format_score,
)
from fairtone.report.style import BLUE, GREY, finish, group_colors, literal
from fairtone.stats.estimates import Change
from fairtone.wording import counted, group_title, listed

# As a share of each axis.
_LABEL_REACH = 0.05


def repair_parts(repair: RepairOutcome) -> list[Part]:
    parts: list[Part] = [Heading("Repair"), repair_finding(repair)]
    if repair.is_repaired:
        parts += [
            Plot(
                lambda: repair_figure(repair),
                "Hollow dots are the model as it is, and filled dots the repaired model.",
            ),
            NamedTable(repair_table(repair), "repair"),
            Caption(
                "Changes are paired by speaker, on speakers that the adapter was not fitted on. "
                "A group has no interval if it is one speaker, or if no speaker's score changes."
            ),
        ]
    return [*parts, *strengths_parts(repair), repair_method(repair)]


def strengths_parts(repair: RepairOutcome) -> list[Part]:
    """Return the fairness-utility curve of a low-rank adapter, as a figure and a table."""
    if not repair.curve:
        return []
    key = "Each point is the adapter at one strength, on the valid speakers. 0 is the original."
    if repair.is_repaired:
        key += " The ring marks the weakest that keeps most of the worst group's gain."
    return [
        Plot(lambda: strengths_figure(repair), key),
        NamedTable(strengths_table(repair), "strengths"),
        Caption(f"Each group's {repair.result.lead_metric} on the valid speakers."),
    ]


def repair_headline(repair: RepairOutcome) -> str:
    """It claims only what the test speakers confirm."""
    if not repair.is_repaired:
        return "No repair was found."
    text = "An adapter was fitted, but the test speakers do not confirm a gain."
    if repair.confirmed_gains:
        name = repair.confirmed_gains[0]
        change = _from_to(repair, repair.groups[name])
        subject, metric = group_title(name, repair.result.by), repair.result.lead_metric
        if repair.before.lower_is_better:
            # A bare fall would read as a loss.
            subject = f"{METRICS_IN_WORDS.get(metric, metric)} of {subject}"
        text = f"An adapter takes {subject} {change}."
        if (worst := repair.before.worst_group) and worst not in repair.confirmed_gains:
            text += f" A gain for {worst}, the worst group, is not confirmed."
    for name, loss in _losses(repair).items():
        if loss.is_significant:
            text += f" It costs {name} {format_amount(repair.before, abs(loss.value))}."
    return text


def repair_finding(repair: RepairOutcome) -> str:
    record, worst = repair.record, repair.before.worst_group
    if not repair.is_repaired:
        reason = "The fitting speakers show no gap that could not be chance"
        if record.had_gap or record.causes or record.method == LORA:
            reason = "Nothing that was tried clearly raises the worst group and spares the others"
            if repair.protected:
                reason += f", and the speech in '{record.other_corpus}' too"
        return (
            f"No repair was found, and the model is unchanged. {reason}. Retraining it with a "
            "mitigation method, or on more of the worst group's speakers, may still help."
        )
    if worst not in repair.groups:
        return "An adapter was fitted, but the test speakers have no groups to compare."
    change = repair.groups[worst]
    metric, size = repair.result.lead_metric, _size(repair, change)
    if worst in repair.confirmed_gains:
        sentences = [
            f"The repair takes {metric} for {worst} {_from_to(repair, change)}. That is a change "
            f"of {size}."
        ]
    else:
        sentences = [
            f"The test speakers do not confirm a gain for {worst}. They put the change in "
            f"{metric} at {size}."
        ]
    if others := [name for name in repair.confirmed_gains if name != worst]:
        verb = "also confirm" if worst in repair.confirmed_gains else "do confirm"
        sentences.append(f"The test speakers {verb} a gain for {listed(others)}.")
    if gap := repair.gap:
        before, after = (format_amount(repair.before, size) for size in (gap.before, gap.after))
        doubt = "" if gap.is_significant else ", which could be chance"
        sentences.append(f"The gap goes from {before} to {after}{doubt}.")
    if not record.had_gap:
        sentences.append("The fitting speakers showed no clear gap, only a group that could gain.")
    sentences += _other_speech_sentences(repair)
    if losses := _losses(repair):
        sentences.append(f"It costs {listed(list(losses))} more than the tolerance.")
    return " ".join(sentences)


def _other_speech_sentences(repair: RepairOutcome) -> Iterator[str]:
    corpus, metric = repair.record.other_corpus, repair.result.lead_metric
    if corpus is None:
        yield "Other speakers than this corpus's were not checked, and may be served worse."
    if change := repair.protected.get(repair.strength):
        yield (
            f"On the clips of {corpus} that it was chosen to protect, {metric} goes "
            f"{_from_to(repair, change)}."
        )
    if change := repair.other_speech:
        yield (
            f"On clips of {corpus} that had no say in it, {metric} goes "
            f"{_from_to(repair, change)}, a change of {_size(repair, change)}."
        )


def _losses(repair: RepairOutcome) -> dict[str, Change]:
    """Return the changes that are worse than the tolerance allows."""
    least, changes = -repair.record.tolerance, dict(repair.groups)
    if repair.other_speech:
        changes[f"the speakers of {repair.record.other_corpus}"] = repair.other_speech
    return {name: one for name, one in changes.items() if repair.gain(one.value) < least}


def repair_table(repair: RepairOutcome) -> pd.DataFrame:
    gaps = repair.before
    rows = []
    for name, change in repair.groups.items():
        scores = (format_score(gaps, score) for score in (change.before, change.after))
        changed = f"{repair.changed_share[name]:.0%}"
        rows.append([name, *scores, *_change_cells(repair, change), changed])
    if gap := repair.gap:
        sizes = (format_difference(gaps, size) for size in (gap.before, gap.after))
        rows.append(["Gap", *sizes, *_change_cells(repair, gap), ""])
    columns = ["Before", "After", "Change", "95% interval", "p", "Clips changed"]
    table = pd.DataFrame(rows, columns=[repair.result.lead_metric, *columns])
    return table.drop(columns="Clips changed") if repair.record.method == LORA else table


def strengths_table(repair: RepairOutcome) -> pd.DataFrame:
    rows = []
    for strength, gaps in repair.curve.items():
        mark = " (chosen)" if repair.is_repaired and strength == repair.strength else ""
        row = {"Strength": f"{strength:g}{mark}"}
        row |= {name: format_score(gaps, group.score) for name, group in gaps.groups.items()}
        row["All groups"] = format_score(gaps, gaps.overall)
        row["Gap"] = format_difference(gaps, gaps.gap)
        if repair.protected:
            row["Protected speech"] = format_score(gaps, repair.protected[strength].after)
        rows.append(row)
    return pd.DataFrame(rows)


def repair_method(repair: RepairOutcome) -> str:
    record = repair.record
    fitting = (
        f"The search used {counted(record.fitting_clips, 'clip')} of {record.fitted_on}, grouped "
        f"by {', '.join(record.by)}. No group there could lose more than "
        f"{format_amount(repair.before, record.tolerance)}."
    )
    if record.method == LORA:
        fitting = (
            "A low-rank adapter was trained with group DRO on "
            f"{counted(record.trained_clips, 'clip')}, and tried at each strength on other "
            f"speakers. {fitting}"
        )
    if not record.adapter:
        return fitting
    tested = f"Its figures are of {counted(len(repair.rows[0]), 'clip')} of the test speakers."
    if record.method == LORA:
        return f"{fitting} It has the strength {repair.strength:g}. {tested}"
    sentences = [
        *map(_rule_sentence, record.adapter["rules"]),
        *_correction_sentences(record.adapter["corrections"]),
        "The adapter reads only the audio, and needs no group label. It adds "
        f"{record.added_ms_per_s:.0f} ms on one core for each second of audio.",
    ]
    return " ".join([*sentences, fitting, tested])


def _rule_sentence(rule: dict[str, Any]) -> str:
    measured = PROPERTIES[rule["measured"]]
    limit, target = measured.text(rule["limit"]), measured.text(rule["target"])
    text = f"Audio whose {measured.title.lower()} is {rule['side']} {limit} moves to {target}"
    if exponent := rule["formant_exponent"]:
        text += f", and its formants by the ratio of the pitches to the power of {exponent:.2f}"
    return f"{text}. Other audio passes through untouched."


def _correction_sentences(corrections: dict[str, Any]) -> list[str]:
    sentences = {
        "delay_s": f"Every estimate is moved in time by {1000 * corrections['delay_s']:+.0f} ms.",
        "semitones": f"Every estimate is moved by {100 * corrections['semitones']:+.0f} cents.",
        "drops_overtones": "A note at a harmonic of another that sounds with it is dropped.",
        "joins_split_notes": "Notes that follow each other at once at one pitch are joined.",
    }
    return [sentence for name, sentence in sentences.items() if corrections[name]]


def _from_to(repair: RepairOutcome, change: Change) -> str:
    before, after = (format_score(repair.before, score) for score in (change.before, change.after))
    return f"from {before} to {after}"


def _size(repair: RepairOutcome, change: Change) -> str:
    size = format_amount(repair.before, change.value, "+")
    if change.low is None:
        return size
    return f"{size} (95% interval {format_interval(repair.before, change, '+')})"


def _change_cells(repair: RepairOutcome, change: Change) -> list[str]:
    return [
        format_difference(repair.before, change.value, "+"),
        format_interval(repair.before, change, "+"),
        format_p(change.p_value),
    ]


def repair_figure(repair: RepairOutcome) -> go.Figure:
    gaps, colors = repair.before, group_colors(repair.groups)
    title = axis_title(repair.result.lead_metric, gaps)
    scale = scale_of(gaps)
    figure = dot_figure([], list(repair.groups), [title], row_px=65)
    for row, (name, change) in enumerate(repair.groups.items()):
        before, after = format_score(gaps, change.before), format_score(gaps, change.after)
        figure.add_scatter(
            x=[scale * change.before, scale * change.after],
            y=[row, row],
            mode="lines+markers+text",
            text=["", after] if before == after else [before, after],
            textposition=["bottom center", "top center"],
            cliponaxis=False,
            line={"color": colors[name], "width": 2},
            marker={"symbol": ["circle-open", "circle"], "size": 14, "line_width": [2, 0]},
            hoverinfo="text",
        )
    return figure


def strengths_figure(repair: RepairOutcome) -> go.Figure:
    """Draw a low-rank adapter's overall score against its gap, at each strength."""
    curve, metric = repair.curve, repair.result.lead_metric
    scale = scale_of(repair.before)
    points = {at: (scale * (g.gap or 0), scale * (g.overall or 0)) for at, g in curve.items()}
    hovers = [
        [f"Strength {at:g}", f"Gap: {format_difference(gaps, gaps.gap)}"]
        + [f"{name}: {format_score(gaps, group.score)}" for name, group in gaps.groups.items()]
        for at, gaps in curve.items()
    ]
    gaps_by_strength = [gap for gap, _ in points.values()]
    # Where the curve turns back, a label on the left would lie on the line.
    turns_back = np.diff(gaps_by_strength, prepend=np.inf) > 0
    figure = go.Figure().add_scatter(
        x=gaps_by_strength,
        y=[overall for _, overall in points.values()],
        mode="lines+markers+text",
        text=_strength_labels(points),
        textposition=["bottom right" if turns else "top left" for turns in turns_back],
        cliponaxis=False,
        line={"color": BLUE, "width": 2},
        marker={"size": 10, "color": [BLUE if at else GREY for at in points]},
        hovertext=["<br>".join(map(literal, lines)) for lines in hovers],
        hoverinfo="text",
    )
    if repair.is_repaired:
        gap, overall = points[repair.strength]
        ring = {"symbol": "circle-open", "size": 20, "color": BLUE, "line_width": 2}
        figure.add_scatter(
            x=[gap], y=[overall], mode="markers", marker=ring, hoverinfo="skip", cliponaxis=False
        )
    title = gap_title("Gap among the valid speakers", repair.before)
    figure.update_xaxes(title=title, rangemode="tozero")
    figure.update_yaxes(title=f"Overall {axis_title(metric, repair.before)}")
    return finish(figure.update_layout(showlegend=False), height_px=360)


def _strength_labels(points: dict[float, tuple[float, float]]) -> list[str]:
    """Points that lie too close to be labelled apart share the label of the first."""
    places = np.array(list(points.values()))
    reach = _LABEL_REACH * np.array([places[:, 0].max(), np.ptp(places[:, 1])])
    names: list[list[str]] = [[] for _ in points]
    for strength, place in zip(points, places, strict=True):
        first = (np.abs(places - place) <= reach).all(axis=1).argmax()
        names[first].append(f"{strength:g}" if strength else "Original")
    return [", ".join(shared) for shared in names]
