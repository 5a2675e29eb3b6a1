import streamlit as st

from components.choices import pick_groupings, pick_metric
from components.common import plain, say, warn
from components.page_parts import choice_columns, show_parts, show_tabs
from fairtone.report.audit import (
    causes_headline,
    finding,
    remarks,
    repair_headline,
    scores_parts,
    source_note,
)
from views.audit import saved, tabs
from views.audit.downloads import offer_result_downloads
from views.audit.examples import show_examples
from views.audit.experiments import show_running
from views.audit.fix import offer_reduction, show_fix
from views.audit.form import offer_new_audit
from views.audit.opening import (
    FINISHED_KEY,
    METRIC_KEY,
    MODEL,
    NOTES,
    SHOWN_KEY,
    SUBJECT_KEY,
    TAB_KEY,
    TABLE,
    WANTED_KEY,
)
from views.audit.results import grouped, pick_audit
from views.audit.table import show_table_audit
from views.audit.why import show_why

st.title("Audit", anchor=False)
st.caption("Whom does a model fail, why, and what fixes that?")
if wanted := st.session_state.pop(WANTED_KEY, None):
    st.session_state[SHOWN_KEY] = wanted
activity = st.container()
subject = st.sidebar.radio(
    "What to audit", (MODEL, NOTES, TABLE), key=SUBJECT_KEY, persist_state="session"
)
if subject == TABLE:
    show_table_audit()
    st.stop()

with st.sidebar:
    offer_new_audit(activity, from_notes=subject == NOTES)
result_column, group_column, metric_column = choice_columns()
with result_column:
    audit = pick_audit()
with group_column:
    result = grouped(audit, pick_groupings(audit.groupings, "audit_by", audit.experiments_by))
with metric_column:
    metric = pick_metric(
        audit.scored_metrics or [audit.lead_metric], METRIC_KEY, audit.lead_metric
    )

assert audit.origin
warn(remarks(result))
with st.container(horizontal=True, vertical_alignment="center", wrap=False):
    with st.container(gap="xsmall"):
        title = "Whom" if result.explanation or result.repair else ""
        say(finding(result, metric), is_synthetic=audit.origin.is_synthetic, title=title)
        if result.explanation:
            say(causes_headline(result.explanation), title="Why")
        if result.repair:
            say(repair_headline(result.repair), title="Fix")
    offer_reduction(result)
show_running(result)

contents = {
    "Whom": lambda: show_parts(scores_parts(result, metric), "audit"),
    "Why": lambda: show_why(result, audit, metric),
    "Fix": lambda: show_fix(result, metric),
}
if result.breakdown:
    contents |= {
        "Transcriptions": lambda: show_examples(result, metric),
        "Pitch": lambda: tabs.show_pitch(result),
    }
contents |= {
    "Systems": lambda: tabs.show_systems(result, audit, metric),
    "Clips": lambda: tabs.show_clips(result),
}
# Tabs open elsewhere only under a new key: the browser would go on sending the old choice.
job_id, tab = st.session_state.get(FINISHED_KEY, ("", None))
show_tabs(contents, key=TAB_KEY + job_id, default=tab)

offer_result_downloads(result, "audit", metric)
if source := source_note(result):
    st.caption(plain(source))
saved.offer_removal(st.session_state[SHOWN_KEY])
