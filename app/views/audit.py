import json

import streamlit as st

from components import audit_tabs
from components.audit_examples import show_examples
from components.audit_form import offer_new_audit
from components.audit_recognition import show_recognition_audit
from components.audit_reducing import offer_reduction
from components.audit_runs import (
    MODEL,
    NOTES,
    RECOGNISER,
    TABLE,
    all_audits,
    grouping_key,
    metric_key,
    pick_audit,
)
from components.common import plain
from components.page_parts import offer_downloads, show_tabs
from components.table_audit import show_table_audit
from fairtone.audit.findings import findings
from fairtone.audit.overview import rivals
from fairtone.audit.stored import StoredAudit
from fairtone.plots.audit import audit_report
from fairtone.transcription.scoring import METRIC_MEANINGS

st.title("Audit", anchor=False)
activity = st.container()
subject = st.sidebar.radio(
    "What to audit",
    (MODEL, NOTES, RECOGNISER, TABLE),
    key="audit_subject",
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

result_column, group_column, metric_column = st.columns([4, 3, 2])
with result_column:
    shown = pick_audit()
audit = shown.audit
choices = audit.groupings
st.session_state.setdefault(grouping_key(choices), choices[:1])
by = group_column.multiselect(
    "Group by",
    choices,
    key=grouping_key(choices),
    persist_state="session",
    help="Choose two to cross them. A column of many numbers is offered in bins: age:3 is three.",
)
metrics = audit.scored_metrics or [audit.lead_metric]
st.session_state.setdefault(metric_key(metrics), audit.lead_metric)
metric = metric_column.selectbox(
    "Metric",
    metrics,
    key=metric_key(metrics),
    help="\n\n".join(f"**{name}**: {METRIC_MEANINGS[name]}" for name in audit.metrics),
)
for remark in audit.remarks:
    st.warning(plain(remark), icon=":material/warning:")

found = findings(audit, by, rivals(audit, all_audits()))
headline = ("**Synthetic voices.** " * audit.is_synthetic) + plain(found.headline(metric))
with st.container(horizontal=True, vertical_alignment="center", wrap=False):
    st.markdown(headline, width="stretch")
    offer_reduction(shown, by)
contents = {
    "Scores": lambda: audit_tabs.show_scores(found.gaps, metric),
    "Why": lambda: audit_tabs.show_reasons(found, shown, metric),
    "Transcriptions": lambda: show_examples(found, shown, metric),
    "Pitch": lambda: audit_tabs.show_pitch(found, shown),
    "Systems": lambda: audit_tabs.show_systems(found, metric),
    "Clips": lambda: audit_tabs.show_clips(found),
}
show_tabs(contents, key="audit_tab")

source = f"{shown.source} Measured with: {shown.command}" if isinstance(shown, StoredAudit) else ""
offer_downloads(
    "audit", lambda: audit_report(found, source), lambda: json.dumps(found.to_dict(), indent=2)
)
st.caption(plain(source))
