"""What every figure shares: colours, safe labels and pitch axes."""

import html
from collections.abc import Iterable, Sequence
from itertools import cycle, takewhile

import plotly.graph_objects as go

from fairtone.corpus.groups import FEMALE, MALE, UNKNOWN
from fairtone.pitch import note_name

# Okabe and Ito's palette, which stays distinct for colour-blind readers on light and dark pages.
ORANGE, BLUE, GREEN, PINK = "#E69F00", "#0072B2", "#009E73", "#CC79A7"
SKY, RED, OLIVE, GREY = "#56B4E9", "#D55E00", "#B5A800", "#8A8F98"
PURPLE = "#A24BD8"
PALETTE = (ORANGE, BLUE, GREEN, PINK, SKY, RED, OLIVE)
# The margin that keeps a label whole, past the end of the longest bar.
OUTSIDE_LABEL_PX = 45

_FIXED_COLORS = dict.fromkeys(FEMALE, ORANGE) | dict.fromkeys(MALE, BLUE) | {UNKNOWN: GREY}


def group_colors(groups: Iterable[str]) -> dict[str, str]:
    """Give each group a colour that does not depend on the order in which groups come."""
    names = sorted(set(groups))
    fixed = {name: _FIXED_COLORS[name.lower()] for name in names if name.lower() in _FIXED_COLORS}
    free = cycle(color for color in PALETTE if color not in fixed.values())
    return {name: fixed.get(name) or next(free) for name in names}


def literal(text: str) -> str:
    """Keep a user's text from being read as Plotly's markup or hover templates."""
    return html.escape(text, quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def shortened(label: str, max_chars: int) -> str:
    """Return a user's text as a label. A long one keeps both ends, where names tend to differ."""
    half = max_chars // 2
    return literal(label if len(label) <= max_chars else f"{label[:half]}…{label[1 - half :]}")


def distinct_labels(labels: Sequence[str], max_chars: int) -> list[str]:
    """Shorten users' texts. If two would then read alike, show where they differ."""
    short = [shortened(label, max_chars) for label in labels]
    if len(set(short)) == len(set(labels)):
        return short
    shared = len(list(takewhile(lambda alike: len(set(alike)) == 1, zip(*labels, strict=False))))
    start = max(shared - max_chars // 4, 0)
    return [shortened(f"{'…' * bool(start)}{label[start:]}", max_chars) for label in labels]


def note_ticks(low_midi: float, high_midi: float) -> dict[str, list]:
    """Return axis ticks that name notes, about a dozen at most."""
    step = next((step for step in (1, 2, 3, 6) if (high_midi - low_midi) / step <= 13), 12)
    values = [pitch for pitch in range(0, 128, step) if low_midi <= pitch <= high_midi]
    return {"tickvals": values, "ticktext": [note_name(pitch) for pitch in values]}


def finish(figure: go.Figure, height_px: int) -> go.Figure:
    """Apply the common margins and put the legend above the plot."""
    figure.update_layout(
        height=height_px,
        margin={"l": 10, "r": 10, "t": 36, "b": 10},
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "title": None},
    )
    return figure.update_xaxes(automargin=True).update_yaxes(automargin=True)
