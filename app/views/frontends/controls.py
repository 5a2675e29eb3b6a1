"""The Front-ends page's controls: the front-ends and their options, the band, the time window."""

import math

import streamlit as st

from components.recordings import Recording
from fairtone.frontends import LABELS
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.report.frontends import glossary
from fairtone.studies.frontends import Band, BankOptions, Window

_NYQUIST_HZ = SAMPLE_RATE_HZ // 2
_MIN_BANDS, _MAX_BANDS = 4, 256
_LONG_S = 40
_WINDOW_LENGTHS_S = {"10 s": 10, "30 s": 30, "All": math.inf}


def pick_frontends() -> list[str]:
    chosen = st.pills(
        "Front-ends",
        LABELS,
        format_func=LABELS.__getitem__,
        selection_mode="multi",
        default=list(LABELS),
        key="frontends_names",
        bind="query-params",
        help="\n".join(
            f"- **{LABELS[name]}**: {text}" for name, text in glossary.FRONTENDS.items()
        ),
    )
    return [name for name in LABELS if name in chosen]


def pick_options() -> BankOptions:
    matched = st.toggle(
        "Matched", key="frontends_matched", bind="query-params", help=glossary.MATCHED
    )
    with st.expander("Band count and range"):
        return BankOptions(
            matched,
            _optional("Bands", "bands", _MIN_BANDS, _MAX_BANDS, step=4),
            _optional("Lowest frequency (fmin_hz)", "fmin_hz", 0, _NYQUIST_HZ, step=10),
            _optional("Highest frequency (fmax_hz)", "fmax_hz", 0, _NYQUIST_HZ, step=100),
        )


def pick_band() -> Band:
    default = Band()
    explanation = (
        "Under Filters, Allocation counts the filters in this band, and the others shade it."
    )
    ends = (("Band from (Hz)", "low", default.low_hz), ("to (Hz)", "high", default.high_hz))
    ends_hz = [
        place.number_input(
            label,
            20,
            _NYQUIST_HZ,
            int(hz),
            5,
            key=f"frontends_{end}_hz",
            bind="query-params",
            help=explanation if end == "low" else None,
        )
        for place, (label, end, hz) in zip(st.columns(2), ends, strict=True)
    ]
    return Band(*sorted(ends_hz))


def pick_window(recording: Recording) -> Window:
    """Offer a part of a long recording. A short one is shown whole."""
    duration_s = recording.audio.duration_s
    if duration_s <= _LONG_S:
        return 0.0, duration_s
    key = recording.name
    with st.container(horizontal=True):
        length = st.segmented_control(
            "Time window",
            _WINDOW_LENGTHS_S,
            default="30 s",
            required=True,
            key=f"frontends_length_{key}",
            bind="query-params",
            help="What is drawn and played. The findings are of the whole recording.",
        )
        length_s = min(_WINDOW_LENGTHS_S[length], duration_s)
        start_s = st.slider(
            "Starting at (s)",
            0,
            math.floor(duration_s - min(_WINDOW_LENGTHS_S.values())) + 1,
            disabled=length_s == duration_s,
            key=f"frontends_start_{key}",
            bind="query-params",
        )
    # Near the end the window stops moving, and keeps its length.
    end_s = min(start_s + length_s, duration_s)
    return end_s - length_s, end_s


def _optional(label: str, option: str, low: int, high: int, step: int) -> int | None:
    return st.number_input(
        label,
        low,
        high,
        value=None,
        step=step,
        placeholder="Default",
        key=f"frontends_{option}",
        bind="query-params",
    )
