from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from components.common import inform, show_error, show_small_print
from components.page_parts import show_parts, show_tabs, show_views
from components.recordings import pick_recordings
from fairtone.frontends import LABELS
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.report import NamedTable, frontends as report
from fairtone.studies.frontends import Band, BankOptions, bank_caveats, build_banks
from views.frontends.models import show_study, show_transcriptions, show_verdict
from views.frontends.voices import show_voices, warn_of

NYQUIST_HZ = SAMPLE_RATE_HZ // 2
MIN_BANDS, MAX_BANDS = 4, 256


def pick_number(label: str, name: str, low: int, high: int, step: int, **more: Any) -> Any:
    return st.number_input(
        label, low, high, step=step, key=f"frontends_{name}", bind="query-params", **more
    )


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
            f"- **{LABELS[name]}**: {text}" for name, text in report.DESCRIPTIONS.items()
        ),
    )
    return [name for name in LABELS if name in chosen]


def pick_options() -> BankOptions:
    matched = st.toggle(
        "Matched", key="frontends_matched", bind="query-params", help=report.MATCHED
    )
    blank = {"value": None, "placeholder": "Default"}
    with st.expander("Band count and range"):
        return BankOptions(
            matched,
            pick_number("Bands", "bands", MIN_BANDS, MAX_BANDS, 4, **blank),
            pick_number("Lowest frequency (fmin_hz)", "fmin_hz", 0, NYQUIST_HZ, 10, **blank),
            pick_number("Highest frequency (fmax_hz)", "fmax_hz", 0, NYQUIST_HZ, 100, **blank),
        )


def pick_band() -> Band:
    use = "Under Filters, Allocation counts the filters in this band, and the others shade it."
    left, right = st.columns(2)
    with left:
        low_hz = pick_number(
            "Band from (Hz)", "low_hz", 20, NYQUIST_HZ, 5, value=Band.low_hz, help=use
        )
    with right:
        high_hz = pick_number("to (Hz)", "high_hz", 20, NYQUIST_HZ, 5, value=Band.high_hz)
    return Band(*sorted([low_hz, high_hz]))


with st.sidebar:
    recordings = pick_recordings()
    names = pick_frontends()
    options = pick_options()
    band = pick_band()

st.title("Front-ends", anchor=False)
st.caption("A front-end turns sound into the picture that a model sees. Which one suits a voice?")
banks, problems = build_banks(names, options)
if not names:
    inform("Choose a front-end in the sidebar.")
    st.stop()


# One container, whether or not there is a verdict, so that the tabs keep their place.
with st.container():
    judged = show_verdict(names, recordings) if recordings else None
    warn_of([judged] if judged else [])


def show_banks(show: Callable[[], None]) -> None:
    """These tabs build the banks with the sidebar's options, which some banks may refuse."""
    with st.container():
        for problem in problems:
            show_error(problem)
    if banks:
        show()
        show_small_print(caveat.text for caveat in bank_caveats(banks))


def show_filters() -> None:
    def show_shapes() -> None:
        table = NamedTable(report.filter_table(banks), "filters", decimals=1)
        show_parts([*report.shape_parts(banks, band), table], "frontends")

    def show_allocation() -> None:
        show_parts(report.allocation_parts(banks, band), "frontends")

    def show_resolution() -> None:
        show_parts([*report.resolution_parts(banks, band), *report.paper_parts()], "frontends")

    views = {"Shapes": show_shapes, "Allocation": show_allocation, "Resolution": show_resolution}
    show_views(views, "filters")


def ask() -> None:
    inform("Choose or upload a recording in the sidebar.")


tabs: dict[str, Callable[[], None]] = {
    "Voices": ask,
    "Notes": ask,
    "Filters": partial(show_banks, show_filters),
    "Gender gap": show_study,
}
if judged:
    tabs["Voices"] = partial(show_banks, partial(show_voices, banks, recordings, judged))
    tabs["Notes"] = partial(show_transcriptions, names, judged)
show_tabs(tabs, key="frontends_tab")
