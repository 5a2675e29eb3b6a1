"""A run's curves of losses and valid scores, and its final scores."""

from collections.abc import Sequence
from itertools import cycle, product

import pandas as pd
import plotly.graph_objects as go

from fairtone.corpus.manifest import are_model_labelled
from fairtone.io.runs import Run
from fairtone.report.style import PALETTE, finish, literal
from fairtone.tasks.registry import TASKS

_LEAD_METRICS = ("COnP", "RPA", "CER", "F1")
# The score by which the best model is kept only repeats another.
_REPEATS = ("lead", "1 - CER")
_LOSSES = {
    "onset": "note onsets",
    "active": "where notes last",
    "silence": "rests",
    "voiced": "voicing",
    "pitch": "the pitch track",
    "note_pitch": "notes' pitches",
    "no_pitch": "frames with no pitch",
    "octave": "octaves",
    "pitch_class": "pitch classes",
    "adversary": "the adversary's guess",
}


def final_scores(runs: Sequence[Run]) -> pd.DataFrame:
    """Return a row for each run, corpus and split. The audit breaks them down by group."""
    rows = []
    for run in runs:
        if (results := run.table("results")) is None:
            continue
        record = run.record
        for (corpus, split), clips in results.groupby(["corpus", "split"], sort=False):
            marks = []
            if record["data"][corpus]["is_synthetic"] and "synthetic" not in corpus:
                marks.append("synthetic")
            if are_model_labelled(clips).any():
                marks.append("model-labelled notes")
            scores = TASKS[record["task"]].overall_scores(clips)
            rows.append(
                {
                    "model": f"{run.id} (collapsed)" if "collapsed" in record else run.id,
                    **{key: str(value) for key, value in record["varied"].items()},
                    "corpus": f"{corpus} ({', '.join(marks)})" if marks else corpus,
                    "split": split,
                    "clips": len(clips),
                    **{f"{name} (%)": round(100 * score, 1) for name, score in scores.items()},
                }
            )
    return pd.DataFrame(rows)


def curves_figures(curves: pd.DataFrame, step_count: int | None = None) -> list[go.Figure]:
    """Return one of the losses, and one of the valid scores if there are any yet."""
    scores = _scores(curves)
    losses = curves[~(curves.index.isin(scores.index) | curves["name"].isin(_REPEATS))]
    # The steps that are still to come are left blank, so that the axis stays still.
    steps = {"title_text": "Step", "range": [0, 1.02 * (step_count or curves["step"].max())]}
    return [
        _lines(points, scale).update_xaxes(steps).update_yaxes(title_text=title)
        for title, points, scale in (("Loss", losses, 1), ("Valid score (%)", scores, 100))
        if len(points)
    ]


def curves_finding(curves: pd.DataFrame) -> str:
    scores = _scores(curves)
    points = scores if len(scores) else curves
    names = list(points["name"].unique())
    names = [name for name in names if not name.startswith("synthetic ")] or names
    name = next((n for lead in _LEAD_METRICS for n in names if n.endswith(lead)), names[0])
    line = points[points["name"] == name]
    first, last = line.iloc[0], line.iloc[-1]
    if len(scores):
        subject, shown = f"On the valid split, {name}", "{:.1%}".format
    else:
        subject = (
            "The training loss"
            if name == "loss"
            else f"The training loss for {_LOSSES.get(name, name)}"
        )
        shown = "{:.3g}".format
    before = f", from {shown(first['value'])} at first" if len(line) > 1 else ""
    return f"{subject} is {shown(last['value'])} at step {last['step']:,}{before}."


def _lines(points: pd.DataFrame, scale: float) -> go.Figure:
    figure = go.Figure(layout={"showlegend": True, "yaxis": {"rangemode": "tozero"}})
    looks = cycle(product(("solid", "dot", "dash"), PALETTE))
    for (split, name), line in points.groupby(["split", "name"], sort=False):
        dash, color = next(looks)
        label = literal(name)
        if name == "loss" or name in _LOSSES:
            label = _LOSSES.get(name, f"{split} loss").removeprefix("the ").capitalize()
        figure.add_scatter(
            x=line["step"],
            y=line["value"] * scale,
            name=label,
            mode="lines+markers" if split == "valid" or len(line) == 1 else "lines",
            line={"color": color, "dash": dash, "width": 2},
            hovertemplate=f"{label}: %{{y:.3g}} at step %{{x}}<extra></extra>",
        )
    finish(figure, 320)
    # Room for a legend of two rows, which would cover the highest scores.
    return figure.update_layout(margin_t=64, legend_y=1.03)


def _scores(curves: pd.DataFrame) -> pd.DataFrame:
    names = curves["name"]
    return curves[(curves["split"] == "valid") & ~names.isin(("loss", *_REPEATS))]
