import streamlit as st

from components.choices import pick_groupings, pick_metric
from components.common import plain, say, warn
from components.page_parts import choice_columns, offer_downloads, show_scores, show_tabs
from fairtone.auditing.stored import StoredAudit
from fairtone.report.audit.document import audit_report
from views.audit import tabs as audit_tabs
from views.audit.examples import show_examples
from views.audit.form import offer_new_audit
from views.audit.recognition import show_recognition_audit
from views.audit.reducing import offer_reduction
from views.audit.runs import (
    METRIC_KEY,
    MODEL,
    NOTES,
    RECOGNISER,
    SHELF,
    SHOWN_KEY,
    SUBJECT_KEY,
    TABLE,
    findings_of,
    pick_audit,
)
from views.audit.table import show_table_audit

st.title("Audit", anchor=False)
st.caption("Does a model serve every group of voices equally well? If not, why?")
activity = st.container()
subject = st.sidebar.radio(
    "What to audit",
    (MODEL, NOTES, RECOGNISER, TABLE),
    key=SUBJECT_KEY,
    persist_state="session",
)
if subject == RECOGNISER:
    show_recognition_audit()
    st.stop()
if subject == TABLE:
    show_table_audit()
    st.stop()
with st.sidebar:
    offer_new_audit(activity, from_notes=subject == NOTES)

result_column, group_column, metric_column = choice_columns()
with result_column:
    shown = pick_audit()
audit = shown.audit
with group_column:
    by = pick_groupings(audit.groupings, "audit_by")
with metric_column:
    metric = pick_metric(
        audit.scored_metrics or [audit.lead_metric], METRIC_KEY, audit.lead_metric
    )
warn(audit.remarks)

found = findings_of(audit, by)
with st.container(horizontal=True, vertical_alignment="center", wrap=False):
    with st.container():
        say(found.headline(metric), is_synthetic=audit.is_synthetic)
    offer_reduction(shown, by)
contents = {
    "Scores": lambda: show_scores(found.gaps, metric, "audit"),
    "Why": lambda: audit_tabs.show_reasons(found, shown, metric),
    "Transcriptions": lambda: show_examples(found, shown, metric),
    "Pitch": lambda: audit_tabs.show_pitch(found, shown),
    "Systems": lambda: audit_tabs.show_systems(found, metric),
    "Clips": lambda: audit_tabs.show_clips(found),
}
show_tabs(contents, key="audit_tab")

source = f"{shown.source} Measured with: {shown.command}" if isinstance(shown, StoredAudit) else ""
offer_downloads("audit", lambda: audit_report(found, source), found.to_dict)
if source:
    st.caption(plain(source))
SHELF.offer_removal(st.session_state[SHOWN_KEY])
