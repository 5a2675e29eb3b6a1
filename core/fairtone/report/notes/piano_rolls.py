"""Notes as a piano roll, over the recording's spectrogram."""

import numpy as np
import plotly.graph_objects as go

from fairtone.io.audio import Audio
from fairtone.io.notes import Notes
from fairtone.models.transcription.spectra import SPECTRUM_RANGE, overview_db
from fairtone.pitch import PitchTrack, note_name
from fairtone.report.pictures import backdrop, png_uri
from fairtone.report.style import GREEN, ORANGE, PURPLE, SKY, finish, note_ticks
from fairtone.tasks.note_metrics import judge

_MAX_COLUMNS = 1500
_MAX_TRACK_POINTS = 6000
_RANGE_DB = 50
# Grey that fades to nothing reads on light and dark pages alike.
_SPECTROGRAM_RGBA = np.linspace((128, 134, 145, 0), (128, 134, 145, 190), 32)
# A note that is right but for its end is a hatched green. The others lie far apart in hue.
_VERDICT_MARKERS: dict[str, dict] = {
    "correct": {"color": GREEN},
    "wrong offset": {
        "color": GREEN,
        "pattern": {
            "shape": "/",
            "fillmode": "overlay",
            "fgcolor": "#ffffff",
            "fgopacity": 0.9,
            "size": 5,
            "solidity": 0.5,
        },
    },
    "wrong pitch": {"color": ORANGE},
    "early or late": {"color": SKY},
    "extra": {"color": PURPLE},
}
_REFERENCE_COLOR = "#7d8590"
_MISSED_COLOR = "#E5254B"
_EMPTY_RANGE_MIDI = (48, 72)
# The share of a row of panels that is left for ticks and titles.
_ROW_GAP = 0.26


def piano_roll(
    audio: Audio,
    notes: Notes,
    window_s: tuple[float, float],
    *,
    track: PitchTrack | None = None,
    reference: Notes | None = None,
    height_px: int = 480,
) -> go.Figure:
    """Draw a stretch of a recording. With a ``reference``, notes are coloured by their errors."""
    figure = go.Figure(layout={"images": [_spectrogram(audio, *window_s)]})
    layers = _note_bars(notes, reference, window_s)
    figure.add_traces(layers)
    shown_midi = [pitch for bars in layers for pitch in bars.y]
    if track is not None:
        figure.add_trace(_pitch_line(track, *window_s))

    low, high = (min(shown_midi), max(shown_midi)) if shown_midi else _EMPTY_RANGE_MIDI
    low, high = low - 3, max(high + 6, low + 20)
    figure.update_xaxes(
        title="Time (s) · drag to zoom", range=window_s, showgrid=False, zeroline=False
    )
    figure.update_yaxes(note_ticks(low, high), title="Pitch (note)", range=[low, high])
    figure.update_layout(barmode="overlay", showlegend=True, hovermode="closest")
    return finish(figure, height_px)


def stacked_rolls(
    notes: dict[str, Notes], reference: Notes, window_s: tuple[float, float]
) -> go.Figure:
    """Draw several transcriptions of one recording, each under its title, two abreast."""
    rows = (len(notes) + 1) // 2
    traces, shown_midi, in_legend = [], [], set()
    for panel, own in enumerate(notes.values(), start=1):
        for bars in _note_bars(own, reference, window_s):
            bars.legendgroup, bars.showlegend = bars.name, bars.name not in in_legend
            bars.xaxis, bars.yaxis = f"x{panel}", f"y{panel}"
            traces.append(bars)
            shown_midi += list(bars.y)
            in_legend.add(bars.name)
    low, high = (min(shown_midi) - 2, max(shown_midi) + 2) if shown_midi else _EMPTY_RANGE_MIDI
    ticks = {key: values[::2] for key, values in note_ticks(low, high).items()}
    # Plotly's make_subplots would take longer than all the rest.
    layout: dict = {"barmode": "overlay", "showlegend": True, "hovermode": "closest"}
    titles = []
    for panel, title in enumerate(notes, start=1):
        row, column = divmod(panel - 1, 2)
        left, top = 0.525 * column, 1 - row / (rows - _ROW_GAP)
        layout[f"xaxis{panel}"] = {
            "domain": [left, left + 0.475],
            "anchor": f"y{panel}",
            "matches": "x" if panel > 1 else None,
            "range": window_s,
            "showgrid": False,
            "zeroline": False,
            "title": "Time (s)" if panel > len(notes) - 2 else None,
        }
        layout[f"yaxis{panel}"] = ticks | {
            "domain": [max(0, top - (1 - _ROW_GAP) / (rows - _ROW_GAP)), top],
            "anchor": f"x{panel}",
            "matches": "y" if panel > 1 else None,
            "range": [low, high],
            "showticklabels": not column,
            "title": None if column else "Pitch (note)",
        }
        place = {"x": left + 0.2375, "y": top, "xref": "paper", "yref": "paper"}
        look = {"xanchor": "center", "yanchor": "bottom", "showarrow": False, "font_size": 14}
        titles.append({"text": title} | place | look)
    figure = go.Figure(traces, layout | {"annotations": titles})
    return finish(figure, 100 + 220 * rows).update_layout(margin_t=60, legend_y=1 + 0.12 / rows)


def _note_bars(
    notes: Notes, reference: Notes | None, window_s: tuple[float, float]
) -> list[go.Bar]:
    """Return the layers that have a note in the window."""
    found = []
    for rank, (name, source, rows, marker) in enumerate(_layers(notes, reference)):
        rows = rows & (source.end_s > window_s[0]) & (source.onset_s < window_s[1])
        if rows.any():
            bars = _bars(name, source[rows], source.end_s[rows], marker)
            found.append(bars.update(legendrank=rank))
    return found


def _layers(notes: Notes, reference: Notes | None) -> list[tuple[str, Notes, np.ndarray, dict]]:
    """Return each layer's name, the notes that it draws from, which of them, and its marker."""
    if reference is None:
        return [("notes", notes, np.ones(len(notes), dtype=bool), {"color": SKY})]
    verdicts = judge(reference, notes)
    return [
        *((v, notes, verdicts.estimate == v, marker) for v, marker in _VERDICT_MARKERS.items()),
        ("reference", reference, ~verdicts.is_missed, _outline(_REFERENCE_COLOR, 1.2)),
        ("missed", reference, verdicts.is_missed, _outline(_MISSED_COLOR, 2)),
    ]


def _spectrogram(audio: Audio, start_s: float, end_s: float) -> dict:
    level_db, grid = overview_db(audio.excerpt(start_s, end_s).samples, _MAX_COLUMNS)
    levels = (len(_SPECTROGRAM_RGBA) - 1) * np.clip(1 + level_db / _RANGE_DB, 0, 1) ** 2
    bins_midi, first_s = SPECTRUM_RANGE.bins_midi, start_s - grid.hop_s / 2
    half_bin = (bins_midi[1] - bins_midi[0]) / 2
    return {"xref": "x", "yref": "y"} | backdrop(
        png_uri(levels[::-1].round().astype(np.uint8), _SPECTROGRAM_RGBA),
        (first_s, first_s + levels.shape[1] * grid.hop_s),
        (bins_midi[0] - half_bin, bins_midi[-1] + half_bin),
    )


def _outline(color: str, width_px: float) -> dict:
    return {"color": "rgba(0,0,0,0)", "line": {"color": color, "width": width_px}}


def _bars(name: str, notes: Notes, end_s: np.ndarray, marker: dict) -> go.Bar:
    descriptions = [
        f"{note_name(pitch)} {100 * (pitch - round(pitch)):+.0f} cents<br>from {onset_s:.2f} s"
        + ("" if np.isnan(offset_s) else f" to {offset_s:.2f} s")
        for onset_s, offset_s, pitch in zip(
            notes.onset_s, notes.offset_s, notes.pitch_midi, strict=True
        )
    ]
    is_outline = "line" in marker
    return go.Bar(
        name=name,
        orientation="h",
        base=notes.onset_s,
        x=end_s - notes.onset_s,
        y=notes.pitch_midi,
        # A reference box is as tall as the pitch tolerance: 50 cents each way.
        width=1.0 if is_outline else 0.7,
        marker=marker if is_outline else marker | {"line": {"color": "#1b2430", "width": 0.6}},
        hovertext=descriptions,
        hoverinfo="text+name",
    )


def _pitch_line(track: PitchTrack, start_s: float, end_s: float) -> go.Scatter:
    first, last = np.searchsorted(track.time_s, (start_s, end_s))
    shown = slice(first, last, 1 + (last - first) // _MAX_TRACK_POINTS)
    return go.Scatter(
        name="sung pitch",
        x=track.time_s[shown].astype(np.float32),
        y=track.pitch_midi[shown].astype(np.float32),
        mode="lines",
        line={"color": "#3d6be0", "width": 1},
        opacity=0.7,
        hoverinfo="skip",
    )
