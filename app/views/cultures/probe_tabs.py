"""The tabs of the Cultures page that need no training: ABX and musical intervals."""

import json

import streamlit as st

from components.choices import pick_grouping
from components.common import inform, offer_download, show_table
from components.studies import show_findings, stored_probes
from fairtone.report import PUBLISHED
from fairtone.report.cultures import (
    CONTRAST_LABELS,
    abx_json,
    abx_parts,
    interval_parts,
    task_title,
    tests_table,
)
from fairtone.studies import paper
from fairtone.studies.probes import ABX, INTERVALS_CENTS
from views.cultures import probe_corpora
from views.cultures.probe_corpora import pick_probed, probed_corpora

_ABX_KEY = (
    "ABX needs no training. For tones, A may be the syllable ma in tone 1, B ma in tone 3, and X "
    "ta in tone 1: a front-end is right when its features, aligned in time, put X nearer to A "
    "than to B. The initial is the opening consonant, and the final the rest."
)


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
    printed = paper().abx if published else {}
    parts = abx_parts(run, [by], corpus.pitch.get(by), printed.get(run.task.on))
    command = f"Measured with: {stored_probes().command}" if corpus.source else ""
    notes = _ABX_KEY, _published_note(published), command
    show_findings(parts, corpus.scores(run, [by]).caveats, "abx", *notes)
    offer_download("Download JSON", "abx.json", lambda: json.dumps(abx_json(run, [by]), indent=2))

    condition = "across speakers" if run.task.across else "within a speaker"
    st.subheader(f"Table 3: three contrasts, {condition}", anchor=False)
    alike = [other for other in runs.values() if other.task.across == run.task.across]
    scores = {CONTRAST_LABELS[other.task.on]: other.over_syllables([]) for other in alike}
    table = tests_table(scores, {CONTRAST_LABELS[on]: printed[on] for on in printed})
    show_table(table, "table_3_abx.csv")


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
    printed = paper().intervals if published else {}
    parts = interval_parts(interval, scores[interval], printed.get(interval))
    notes = _published_note(published), f"Measured with: {stored_probes().command}"
    show_findings(parts, scores[interval].caveats, "intervals", *notes)
    st.subheader("Table 3: musical intervals, on synthetic tones", anchor=False)
    show_table(tests_table(scores, printed), "table_3_intervals.csv")


def _published_note(published: bool) -> str:
    note = f"{PUBLISHED}: the paper names neither its recordings nor its test for Table 3."
    return note if published else ""
