"""The tabs of the Cultures page that need no training: ABX and musical intervals."""

import json
from functools import lru_cache

import streamlit as st

from components.choices import pick_grouping
from components.common import (
    finding_above,
    inform,
    offer_download,
    plain,
    show_confounds,
    show_figure,
    show_small_print,
    show_table,
    warn,
)
from components.studies import stored_probes
from fairtone.report import PUBLISHED
from fairtone.report.probes import (
    CONTRAST_LABELS,
    AbxReport,
    abx_figure,
    scores as wording,
    speaker_condition,
    task_title,
    voices_finding,
)
from fairtone.studies import Scores
from fairtone.studies.cultures import paper
from fairtone.studies.probes import ABX, INTERVALS_CENTS, AbxRun
from views.cultures import probe_corpora
from views.cultures.probe_corpora import pick_probed, probed_corpora

_ABX_KEY = (
    "ABX needs no training. For tones, A may be the syllable ma in tone 1, B ma in tone 3, and X "
    "ta in tone 1: a front-end is right when its features, aligned in time, put X nearer to A "
    "than to B. The initial is the opening consonant, and the final the rest."
)
_GAP_KEY = "The gap lies between the best and the worst {}. In brackets are 95% intervals."


def show_abx(matched: bool, published: bool) -> None:
    corpora = {title: corpus for title, corpus in probed_corpora().items() if corpus.runs}
    row = st.container(horizontal=True, vertical_alignment="bottom")
    result_column, task_column, group_column = (row.container(width=px) for px in (290, 260, 150))
    with row.popover("Your corpus", icon=":material/play_arrow:"):
        probe_corpora.offer_abx(matched)
    with result_column:
        corpus = corpora[pick_probed(list(corpora), ABX)]
    runs = {task_title(run.task): run for run in corpus.runs if run.matched == matched}
    if not runs:
        inform("This corpus was run with the other filter banks. Run it again, or switch back.")
        return
    run = runs[
        task_column.selectbox(
            "Contrast", runs, key="cultures_task", bind="query-params", help=_ABX_KEY
        )
    ]
    with group_column:
        by = pick_grouping(run.groupings, "cultures_abx_by")
    found = _abx_report(run, by)
    warn(list(found.warnings()))

    voices = voices_finding(corpus.pitch.get(by))
    theirs = paper().abx[run.task.on] if published else None
    with finding_above(f"{found.headline} {voices}".strip(), is_synthetic=run.is_synthetic):
        show_figure(abx_figure(found.over_syllables, found.by_group, theirs), key="cultures_abx")
    st.caption(_ABX_KEY)
    show_confounds(corpus.confounds)
    st.caption(plain(_GAP_KEY.format(f"group by {by}")))
    show_table(found.table, "abx.csv")
    if len(next(iter(found.by_group.values())).groups) > 1:
        show_table(wording.group_table(found.by_group), "abx_by_group.csv")

    st.subheader(f"Table 3: three contrasts, {speaker_condition(run.task)}", anchor=False)
    alike = [other for other in runs.values() if other.task.across == run.task.across]
    scores = {CONTRAST_LABELS[other.task.on]: _overall(other) for other in alike}
    printed = {CONTRAST_LABELS[other.task.on]: paper().abx[other.task.on] for other in alike}
    show_table(wording.overview_table(scores, printed if published else {}), "table_3_abx.csv")
    command = f"Measured with: {stored_probes().command}" if corpus.source else ""
    show_small_print([*found.caveats(), _published_note(published), corpus.source, command])
    offer_download("Download JSON", "abx.json", lambda: json.dumps(found.to_dict(), indent=2))


def show_intervals(matched: bool, published: bool) -> None:
    scores = stored_probes().interval_test(matched).scores
    st.caption(
        "Tones A and B are this interval apart, and X has A's pitch. A front-end is right when "
        "its features put X nearer to A than to B."
    )
    interval = st.segmented_control(
        "Interval",
        INTERVALS_CENTS,
        default="Quarter tone",
        required=True,
        key="cultures_interval",
        bind="query-params",
        help="A semitone is 100 cents and a quarter tone 50. The shruti, the smallest step of "
        "Indian classical music, is taken as 21.5.",
    )
    found = scores[interval]
    printed = paper().intervals if published else {}
    with finding_above(wording.interval_finding(interval, found)):
        show_figure(abx_figure(found, found, printed.get(interval)), key="cultures_intervals")
    show_confounds(
        "These are steady synthetic tones, and no music. They show what a front-end can keep "
        "apart, and nothing about any tradition."
    )
    st.caption(plain(_GAP_KEY.format("register")))
    show_table(wording.frontend_table(found), "intervals.csv")
    show_table(wording.group_table(found), "intervals_by_register.csv")
    st.subheader("Table 3: musical intervals, on synthetic tones", anchor=False)
    show_table(wording.overview_table(scores, printed), "table_3_intervals.csv")
    command = f"Measured with: {stored_probes().command}"
    show_small_print([*wording.INTERVAL_NOTES, _published_note(published), command])


# A run is its own key: the same object for as long as the store or the session holds it.
@lru_cache(maxsize=32)
def _abx_report(run: AbxRun, by: str) -> AbxReport:
    return AbxReport(run, [by])


@lru_cache(maxsize=32)
def _overall(run: AbxRun) -> Scores:
    return run.over_syllables([])


def _published_note(published: bool) -> str:
    note = f"{PUBLISHED}: the paper names neither its recordings nor its test for Table 3."
    return note if published else ""
