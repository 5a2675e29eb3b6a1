import json

import streamlit as st

from components import audit_tabs
from components.audit_examples import show_examples
from components.audit_form import offer_new_audit
from components.audit_runs import all_audits, pick_audit
from components.common import plain
from components.table_audit import show_table_audit
from fairtone.audit.findings import findings
from fairtone.audit.overview import rivals
from fairtone.audit.stored import StoredAudit
from fairtone.plots.audit import audit_report
from fairtone.transcription.scoring import METRIC_MEANINGS

MODEL, NOTES, TABLE = "A model", "Another system's notes", "A table of results"

st.title("Audit", anchor=False)
activity = st.container()
subject = st.sidebar.radio(
    "What to audit", (MODEL, NOTES, TABLE), key="audit_subject", persist_state="session"
)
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
by = group_column.multiselect(
    "Group by",
    choices,
    choices[:1],
    key=f"audit_by_{choices}",
    persist_state="session",
    help="Choose two to cross them. A column of many numbers is offered in bins: age:3 is three.",
)
metrics = audit.scored_metrics or [audit.lead_metric]
metric = metric_column.selectbox(
    "Metric",
    metrics,
    metrics.index(audit.lead_metric),
    help="\n\n".join(f"**{name}**: {METRIC_MEANINGS[name]}" for name in audit.metrics),
)
for remark in audit.remarks:
    st.warning(plain(remark), icon=":material/warning:")

found = findings(audit, by, rivals(audit, all_audits()))
st.markdown(("**Synthetic voices.** " * audit.is_synthetic) + plain(found.headline(metric)))
contents = {
    "Scores": lambda: audit_tabs.show_scores(found, metric),
    "Why": lambda: audit_tabs.show_reasons(found, shown, metric),
    "Transcriptions": lambda: show_examples(found, shown, metric),
    "Pitch": lambda: audit_tabs.show_pitch(found, shown),
    "Systems": lambda: audit_tabs.show_systems(found, metric),
    "Clips": lambda: audit_tabs.show_clips(found),
}
tabs = st.tabs(list(contents), key="audit_tab", on_change="rerun")
for tab, show in zip(tabs, contents.values(), strict=True):
    if tab.open:
        with tab:
            show()

source = f"{shown.source} Measured with: {shown.command}" if isinstance(shown, StoredAudit) else ""
with st.container(horizontal=True):
    for label, file_name, content in (
        ("Download report", "audit.html", lambda: audit_report(found, source)),
        ("Download JSON", "audit.json", lambda: json.dumps(found.to_dict(), indent=2)),
    ):
        st.download_button(
            label, content, file_name, on_click="ignore", icon=":material/download:"
        )
st.caption(plain(source))
