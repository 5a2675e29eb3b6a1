"""What the front-end figures share: colours, frequency axes and voices in pairs."""

import math
from collections.abc import Sequence
from itertools import cycle
from typing import Any, TypeVar

from fairtone.frontends import LABELS
from fairtone.pitch import hz_to_midi, midi_to_hz, note_name
from fairtone.report.style import PALETTE, PURPLE, distinct_labels, literal

Item = TypeVar("Item")

COLORS = dict(zip(LABELS, cycle([*PALETTE, PURPLE])))
# Translucent grey shows on light and dark pages alike.
SHADE = "rgba(138,143,152,0.18)"

_MAX_NAME_CHARS = 24
_COLUMN_GAP = 0.05
_A4_MIDI = 69


def in_pairs(items: Sequence[Item]) -> list[Sequence[Item]]:
    """Split recordings into figures: more than two abreast would be too narrow and too heavy."""
    return [items[first : first + 2] for first in range(0, len(items), 2)]


def frequency_axis(
    low_hz: float, high_hz: float, *, between: str, ticks: int = 9
) -> dict[str, Any]:
    """Return a logarithmic axis in Hz with at most ``ticks`` ticks, which name their notes."""
    low, high = hz_to_midi([low_hz, high_hz])
    step = next((step for step in (1, 2, 3, 6, 12) if (high - low) / step < ticks), 24)
    # Counted from A, so that octaves fall on round numbers.
    notes = [note for note in range(_A4_MIDI % step, 140, step) if low <= note <= high]
    return {
        "type": "log",
        "range": [math.log10(low_hz), math.log10(high_hz)],
        "tickvals": midi_to_hz(notes).tolist(),
        "ticktext": [f"{note_name(note)}{between}{midi_to_hz(note):.0f}" for note in notes],
        "tickangle": 0,
        "zeroline": False,
    }


def bank_axis(labels: list[str]) -> dict[str, Any]:
    """Return an axis with row ``i`` at ``i``, from the top down."""
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": labels,
        "range": [len(labels) - 0.5, -0.5],
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
    }


def axis_id(letter: str, index: int) -> str:
    """Name the axis at a position counted from 0, as traces refer to it: x, x2, x3."""
    return f"{letter}{index + 1 if index else ''}"


def column_domain(column: int, columns: int) -> list[float]:
    width = (1 - _COLUMN_GAP * (columns - 1)) / columns
    left = column * (width + _COLUMN_GAP)
    return [left, min(1.0, left + width)]


def row_domain(row: int, rows: int, gap: float) -> list[float]:
    """Return the span of a row counted from the top. ``gap`` is a share of a row's height."""
    unit = 1 / (rows + gap * (rows - 1))
    top = 1 - row * (1 + gap) * unit
    return [max(0.0, top - unit), top]


def title_above(text: str, x: float, y: float, **more: Any) -> dict[str, Any]:
    return {
        "text": text,
        "x": x,
        "y": y,
        "xref": "paper",
        "yref": "paper",
        "xanchor": "left",
        "yanchor": "bottom",
        "showarrow": False,
        **more,
    }


def name_above(names: Sequence[str], column: int, shift_px: int) -> dict[str, Any]:
    return title_above(
        distinct_labels(names, _MAX_NAME_CHARS)[column],
        column_domain(column, len(names))[0],
        1,
        yshift=shift_px,
        font={"size": 14, "weight": 600},
        hovertext=literal(names[column]),
    )
