import streamlit as st

from components.choices import pick_groupings, pick_metric
from components.common import plain, say, warn
from components.page_parts import choice_columns, show_parts, show_tabs, show_views
from components.work import take_finished
from fairtone.io import AUDIT, EXPLAIN, REPAIR, TRANSPOSE
from fairtone.report.audit import (
    causes_headline,
    caveats_part,
    conditions_parts,
    finding,
    headline,
    repair_headline,
    scores_parts,
    source_note,
)
from views.audit import tabs
from views.audit.examples import show_examples
from views.audit.form import offer_new_audit
from views.audit.opening import METRIC_KEY, SHOWN_KEY, TAB_KEY
from views.audit.results import audits_by_title, grouped, offer_removal, offer_result_downloads
from views.audit.steps import offer_reduction, show_fix, show_why
from views.audit.table import EXAMPLE_TITLE, show_table_audit, tables_by_title

WHOM, WHY, FIX = "1. Whom", "2. Why", "3. Fix"
STEP_OF = {AUDIT: WHOM, EXPLAIN: WHY, TRANSPOSE: WHY, REPAIR: FIX}

st.title("Audit", anchor=False)
st.caption("Whom does a model fail, why, and what fixes that?")
if finished := take_finished(*STEP_OF):
    st.session_state.update({SHOWN_KEY: finished.title, TAB_KEY: STEP_OF[finished.kind]})

columns_of_table, new_audit = st.sidebar.container(), st.sidebar.container()
with new_audit:
    offer_new_audit()
audits, tables = audits_by_title(), tables_by_title()
result_column, group_column, metric_column = choice_columns()
titles = [*audits, *tables, EXAMPLE_TITLE]
title = result_column.selectbox("Result", titles, key=SHOWN_KEY, bind="query-params")
if title not in audits:
    show_table_audit(tables.get(title), columns_of_table)
    st.stop()

audit = audits[title]
with group_column:
    result = grouped(audit, pick_groupings(audit.groupings, "audit_by", audit.experiments_by))
with metric_column:
    metric = pick_metric(
        audit.scored_metrics or [audit.lead_metric], METRIC_KEY, audit.lead_metric
    )

assert audit.origin
with st.container(horizontal=True, vertical_alignment="center", wrap=False):
    with st.container(gap="xsmall"):
        say(headline(result, metric), is_synthetic=audit.origin.is_synthetic, title="Whom")
        if result.explanation:
            say(causes_headline(result.explanation), title="Why")
        if result.repair:
            say(repair_headline(result.repair), title="Fix")
    offer_reduction(result)
# One container, whether or not there is a warning, so that the tabs keep their place.
with st.container():
    warn(caveats_part(result, serious=True).notes)


def show_scores() -> None:
    figure, *rest = scores_parts(result, metric, names_speakers=True)
    show_parts([figure, finding(result, metric), *rest, *conditions_parts(result)], "audit")


whom = {"Scores": show_scores}
if result.breakdown:
    whom |= {
        "Transcriptions": lambda: show_examples(result, metric),
        "Pitch": lambda: tabs.show_pitch(result),
    }
whom |= {
    "Systems": lambda: tabs.show_systems(result, audit, metric),
    "Clips": lambda: tabs.show_clips(result),
}
steps = {
    WHOM: lambda: show_views(whom, "audit_view"),
    WHY: lambda: show_why(result, audit, metric),
    FIX: lambda: show_fix(result, metric),
}
show_tabs(steps, key=TAB_KEY)

offer_result_downloads(result, "audit", metric)
if source := source_note(result):
    st.caption(plain(source))
offer_removal(title)
