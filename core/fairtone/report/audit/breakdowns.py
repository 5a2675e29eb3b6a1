"""What goes wrong for each group, by kind of error, by pitch and by transposition."""

# Annotations would load Plotly's figures, which a terminal does not need.
from __future__ import annotations

import pandas as pd
import plotly.graph_objects as go

from fairtone.auditing.breakdowns import Breakdown, DividedGap, gap_pair
from fairtone.auditing.result import Result
from fairtone.pitch import note_name
from fairtone.report.blocks import Caption, Heading, NamedTable, Part, Plot
from fairtone.report.dots import Dot, dot_figure
from fairtone.report.numbers import points
from fairtone.report.style import GREY, RED, finish, group_colors, literal, note_ticks, shortened
from fairtone.stats.pitch_matching import MIN_COVERAGE, MIN_SPEAKERS, MatchedGap
from fairtone.tasks.note_errors import ERROR_MEANINGS
from fairtone.tasks.notes import OUT_OF_RANGE
from fairtone.tasks.text_errors import SPECIAL_MEANINGS
from fairtone.wording import plural

SHIFT_KEY = (
    "Lines follow the recordings as they are moved, and any bands are 95% intervals. Crosses are "
    "the control: moved that far and back, they show what the moving itself costs."
)
_PITCH_KEY = (
    "Above, the score in bands of two semitones; hollow dots rest on one speaker. "
    "Below, where each group sings."
)
_NOTE_KINDS = ERROR_MEANINGS | {OUT_OF_RANGE: "a reference note that the model cannot give"}
_NOTES_KEY = " ".join(f"{kind.capitalize()}: {words}." for kind, words in _NOTE_KINDS.items())
_TOKENS_KEY = "A token is a word, or a character where those are counted."
_MATRIX_KEY = "Each row is a true class, and shows in percent what the model took it for."
_MOST_MATRICES, _MOST_CLASSES, _MOST_CONFUSIONS = 4, 60, 5
_LEAST_SHARED_SENTENCES = 0.5
# A band with less of a group's singing gives a score that is mostly chance.
_MIN_SHARE = 0.01


def error_parts(result: Result) -> list[Part]:
    if result.breakdown:
        return _melody_parts(result, result.breakdown)
    if not (errors := result.errors):
        return []
    parts: list[Part] = []
    pairs = errors.confusions
    if len(errors.rates):
        parts += _token_parts(result, errors.rates, errors.gap)
    elif (
        pairs["group"].nunique() <= _MOST_MATRICES and pairs["estimate"].nunique() <= _MOST_CLASSES
    ):
        parts.append(Plot(lambda: confusion_figure(pairs), _MATRIX_KEY))
    if errors.gap:
        pairs = pairs[pairs["group"].isin([errors.gap.worse, errors.gap.better])]
    parts += _confusion_parts(pairs, result.lead_gaps.worst_group)
    return [Heading("Errors by kind"), *parts] if parts else []


def _melody_parts(result: Result, breakdown: Breakdown) -> list[Part]:
    parts: list[Part] = []
    metric, curves = breakdown.metric, breakdown.shift_curves
    if len(breakdown.by_pitch):
        parts += [Heading("Score against pitch"), _pitch_finding(result, breakdown.matched)]
        parts.append(Plot(lambda: pitch_figure(breakdown.by_pitch, metric), _PITCH_KEY))
    if len(breakdown.error_rates):
        parts.append(Heading("Errors by kind"))
        parts += _rate_parts(result, breakdown.error_rates, "notes", _NOTES_KEY)
    if curves is not None:
        parts += [Heading("Transposition test"), shift_finding(curves, metric)]
        parts.append(Plot(lambda: shift_figure(curves, metric), SHIFT_KEY))
    return parts


def _token_parts(result: Result, rates: pd.DataFrame, gap: DividedGap | None) -> list[Part]:
    special = [kind for kind in SPECIAL_MEANINGS if kind in rates]
    key = " ".join([*(f"{k.capitalize()}: {SPECIAL_MEANINGS[k]}." for k in special), _TOKENS_KEY])
    if not gap:
        return _rate_parts(result, rates, "tokens", key)
    table = (100 * rates.loc[[gap.worse, gap.better], list(gap.kinds)].T).round(1)
    table = table.rename_axis(index="Per 100 tokens", columns=None)
    table = table.add_prefix("Errors in ").reset_index()
    table["Difference (95% interval)"] = list(map(points, gap.kinds.values()))
    if gap.shares:
        table["Share of the gap"] = [f"{share.value:z.0%}" for share in gap.shares.values()]
    figure_key = "The dots add up to the gap. A filled one is unlikely to be chance."
    parts: list[Part] = [
        _divided_finding(gap),
        Plot(lambda: divided_gap_figure(gap), figure_key),
        NamedTable(table, "gap-by-kind"),
        Caption(f"Each error has one kind. {key}"),
    ]
    return [*parts, _rates_table(rates, "tokens")] if len(rates) > 2 else parts


def _divided_finding(gap: DividedGap) -> str:
    (kind, largest), *others = gap.kinds.items()
    text = (
        f"There are {100 * gap.gap:.1f} more errors per 100 tokens for {gap.worse} than for "
        f"{gap.better}{'' if gap.is_established else ', which could be chance'}. The largest part "
        f"is {kind}, with {points(largest)}."
    )
    clear = [f"{k} {points(part)}" for k, part in others if part.is_significant and part.value > 0]
    if clear:
        text += f" Other clear parts: {', '.join(clear)}."
    if gap.shared_sentences < _LEAST_SHARED_SENTENCES:
        worse, better = gap.tokens_per_clip
        text += (
            f" The two groups read different sentences: {gap.shared_sentences:.0%} of their clips "
            f"have one that both read, and a clip averages {worse:.1f} tokens against "
            f"{better:.1f}. So the gap may come from the texts, and not from the voices."
        )
    return text


def _rates_table(rates: pd.DataFrame, units: str) -> NamedTable:
    table = (100 * rates).round(1).rename_axis(f"Errors per 100 {units}")
    return NamedTable(table.reset_index(), "errors")


def _rate_parts(result: Result, rates: pd.DataFrame, units: str, key: str) -> list[Part]:
    # A note that is out of range is also of another kind.
    percent = 100 * rates.drop(columns=OUT_OF_RANGE, errors="ignore")
    if not percent.any(axis=None):
        return [f"No {units} have an error."]
    finding = f"The commonest kind of error is '{percent.mean().idxmax()}'."
    if (pair := gap_pair(result)) and set(pair) <= set(rates.index):
        worst, best = (percent.loc[group] for group in pair)
        kind = (worst - best).idxmax()
        finding += (
            f" The worst group's excess is largest in '{kind}': {worst[kind]:.1f} per 100 "
            f"reference {units} for {pair[0]}, against {best[kind]:.1f} for {pair[1]}."
        )
    figure = Plot(lambda: errors_figure(rates, units), key)
    return [finding, figure, _rates_table(rates, units)]


def _confusion_parts(confusions: pd.DataFrame, worst: str | None) -> list[Part]:
    mistakes = confusions[confusions["reference"] != confusions["estimate"]]
    parts: list[Part] = [
        f"For {worst}, no confusion is commoner than '{pair['reference']}' taken for "
        f"'{pair['estimate']}' ({pair['count']:,} in all)."
        for pair in mistakes[mistakes["group"] == worst].head(1).to_dict("records")
    ]
    table = mistakes.groupby("group").head(_MOST_CONFUSIONS)
    table = table.set_axis(["Group", "Reference", "Taken for", "Count"], axis=1)
    return [*parts, NamedTable(table, "confusions")] if len(table) else []


def _pitch_finding(result: Result, matched: MatchedGap | None) -> str:
    if matched:
        return matched_finding(matched, result.unit)
    if gap_pair(result):
        return "Whether pitch explains the gap cannot be tested without each group's speakers."
    return "There is no gap between two groups for pitch to explain."


def shift_finding(curves: pd.DataFrame, metric: str) -> str:
    """Say what the furthest shifts do to the mean of the groups, beside their control."""
    means = 100 * curves.groupby(["round_trip", "semitones"])["score"].mean()
    shifts = curves["semitones"]
    if ("no", 0) not in means or not (ends := sorted({shifts.min(), shifts.max()} - {0})):
        return f"{metric} needs both unshifted and shifted clips to show a change."
    changes = means - means["no", 0]
    parts = [
        f"{changes['no', end]:+z.1f} points at {end:+d} semitones"
        + (f" ({changes['yes', end]:+z.1f} there and back)" if ("yes", end) in changes else "")
        for end in ends
        if ("no", end) in changes
    ]
    over = " on average over the groups" if curves["group"].nunique() > 1 else ""
    return f"{metric} changes by {' and by '.join(parts)}{over}."


def matched_finding(found: MatchedGap, unit: str) -> str:
    units = plural(unit)
    pair = f"{found.worst} and {found.best}"
    if found.explained is None or found.remaining is None:
        return (
            f"Whether pitch explains the gap cannot be told from the recordings as they are. "
            f"{_obstacle(found, unit)} That is why the experiments move the pitch."
        )
    verdict = {
        "pitch": f"Pitch explains the gap, as far as these {units} can show.",
        "group": "Pitch does not explain the gap.",
        "both": "Pitch explains part of the gap.",
        "unclear": f"These {units} cannot show either part to be above zero.",
    }[found.verdict]
    shared = f"{note_name(found.shared_midi[0])} to {note_name(found.shared_midi[-1])}"
    return (
        f"{verdict} Of the {100 * found.gap:.1f} points between {pair}, pitch accounts for "
        f"{points(found.explained)}, and {points(found.remaining)} remain at equal pitch "
        f"({shared})."
    )


def _obstacle(found: MatchedGap, unit: str) -> str:
    units = plural(unit)
    fewest = min(found.speakers, key=found.speakers.__getitem__)
    if (count := found.speakers[fewest]) < MIN_SPEAKERS:
        return f"That takes {MIN_SPEAKERS} {units} in each group, and {fewest} has {count}."
    if not found.shared_midi:
        return f"No note is sung by {MIN_SPEAKERS} or more {units} in each of the two groups."
    least = min(found.coverage, key=found.coverage.__getitem__)
    return (
        f"Only {found.coverage[least]:.0%} of the singing in {least} is on notes that "
        f"{MIN_SPEAKERS} or more {units} in each group sing, and {MIN_COVERAGE:.0%} is needed."
    )


def pitch_figure(by_pitch: pd.DataFrame, metric: str) -> go.Figure:
    figure = go.Figure().set_subplots(
        rows=2, shared_xaxes=True, row_heights=[2, 1], vertical_spacing=0.06
    )
    colors = group_colors(by_pitch["group"])
    for group, bands in by_pitch.groupby("group"):
        shared = {"name": literal(group), "legendgroup": group, "hoverinfo": "text"}
        solid = bands[bands["share"] >= _MIN_SHARE]
        scores = go.Scatter(
            x=solid["pitch_midi"],
            y=100 * solid["score"],
            mode="lines+markers",
            line_color=colors[group],
            marker={
                "size": 9,
                "symbol": ["circle" if n > 1 else "circle-open" for n in solid["speakers"]],
            },
            hovertext=[_describe(group, band, metric) for band in solid.to_dict("records")],
            **shared,
        )
        shares = go.Bar(
            x=bands["pitch_midi"],
            y=100 * bands["share"],
            marker={"color": colors[group], "opacity": 0.6},
            width=1.8,
            hovertext=[_describe(group, band, metric) for band in bands.to_dict("records")],
            showlegend=False,
            **shared,
        )
        figure.add_traces([scores, shares], rows=[1, 2], cols=[1, 1])
    low, high = by_pitch["pitch_midi"].min() - 1.5, by_pitch["pitch_midi"].max() + 1.5
    figure.update_xaxes(note_ticks(low, high), range=[low, high])
    figure.update_xaxes(title="Sung pitch (note)", row=2)
    figure.update_yaxes(title=f"{metric} (%)", row=1)
    figure.update_yaxes(title="Singing (%)", row=2)
    return finish(figure.update_layout(barmode="overlay"), height_px=420)


def errors_figure(error_rates: pd.DataFrame, counted_in: str) -> go.Figure:
    rates, colors = 100 * error_rates.dropna(axis=1, how="all"), group_colors(error_rates.index)
    figure = go.Figure(
        [
            go.Bar(
                x=rates.columns,
                y=row,
                name=literal(group),
                marker_color=colors[group],
                hovertemplate="%{x}: %{y:.1f}",
            )
            for group, row in rates.iterrows()
        ]
    )
    figure.update_yaxes(title=f"Errors per 100 {counted_in}", rangemode="tozero")
    return finish(figure.update_layout(showlegend=True), height_px=300)


def divided_gap_figure(gap: DividedGap) -> go.Figure:
    dots = [
        Dot(
            row,
            part,
            RED if part.is_significant else GREY,
            label=f"{100 * part.value:+z.1f}",
            is_filled=part.is_significant,
        )
        for row, part in enumerate(gap.kinds.values())
    ]
    title = f"Errors per 100 tokens: {shortened(gap.worse, 24)} minus {shortened(gap.better, 24)}"
    return dot_figure(dots, list(gap.kinds), [title], has_zero_line=True, row_px=40)


def confusion_figure(confusions: pd.DataFrame) -> go.Figure:
    groups = dict(list(confusions.groupby("group")))
    classes = sorted({*confusions["reference"], *confusions["estimate"]})
    titles = [shortened(group, 30) for group in groups]
    figure = go.Figure().set_subplots(cols=len(groups), shared_yaxes=True, subplot_titles=titles)
    for column, pairs in enumerate(groups.values(), start=1):
        counts = pairs.pivot_table("count", "reference", "estimate", "sum")
        counts = counts.reindex(index=classes, columns=classes).fillna(0)
        figure.add_heatmap(
            z=100 * counts.div(counts.sum(axis=1), axis=0),
            x=list(map(literal, classes)),
            y=list(map(literal, classes)),
            coloraxis="coloraxis",
            hovertemplate="%{y} taken for %{x}: %{z:.0f}%<extra></extra>",
            row=1,
            col=column,
        )
    # On a phone, a title under each panel would run into the next.
    middle = (len(groups) + 1) // 2
    figure.update_xaxes(type="category").update_xaxes(title="Predicted class", col=middle)
    figure.update_yaxes(type="category", autorange="reversed").update_yaxes(
        title="True class", col=1
    )
    scale = {"colorscale": "Blues", "cmin": 0, "cmax": 100, "colorbar_title": "%"}
    return finish(figure.update_layout(coloraxis=scale).update_annotations(font_size=14), 380)


def shift_figure(curves: pd.DataFrame, metric: str) -> go.Figure:
    figure, colors = go.Figure(), group_colors(curves["group"])
    for group, scores in curves.sort_values("semitones").groupby("group"):
        moved, back = (scores[scores["round_trip"] == kind] for kind in ("no", "yes"))
        shared = {"name": literal(group), "legendgroup": group, "hovertemplate": "%{y:.1f}%"}
        bounded = moved.dropna(subset="low")
        figure.add_scatter(
            x=[*bounded["semitones"], *bounded["semitones"][::-1]],
            y=[*(100 * bounded["low"]), *(100 * bounded["high"][::-1])],
            mode="none",
            fill="toself",
            fillcolor=colors[group],
            opacity=0.12,
            legendgroup=group,
            showlegend=False,
            hoverinfo="skip",
        )
        figure.add_scatter(
            x=moved["semitones"],
            y=100 * moved["score"],
            mode="lines+markers",
            line_color=colors[group],
            **shared,
        )
        figure.add_scatter(
            x=back["semitones"],
            y=100 * back["score"],
            mode="markers",
            marker={"color": colors[group], "symbol": "x", "size": 10},
            showlegend=False,
            **shared,
        )
    figure.update_xaxes(title="Shift (semitones)", dtick=3)
    figure.update_yaxes(title=f"{metric} (%)")
    return finish(figure, height_px=360)


def _describe(group: str, band: dict, metric: str) -> str:
    pitches = " and ".join(note_name(band["pitch_midi"] + half) for half in (-0.5, 0.5))
    return (
        f"{literal(group)} at {pitches}<br>{metric} {band['score']:.1%}<br>"
        f"{band['share']:.1%} of its singing<br>Speakers: {band['speakers']}"
    )
