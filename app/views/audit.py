import json

import streamlit as st

from components.audit_examples import show_examples
from components.audit_runs import OwnAudit, groupings, histogram_of, pick_audit, start_audit
from components.common import plain, show_errors, show_figure, show_table
from components.corpus_picker import pick_corpus
from fairtone.audit.run import default_split
from fairtone.audit.stored import StoredAudit
from fairtone.corpus.statistics import pitch_finding
from fairtone.fairness.summary import caveats, finding, gap_table, group_table
from fairtone.plots.audit import audit_report
from fairtone.plots.gaps import group_scores_figure
from fairtone.plots.pitch import distribution_figure
from fairtone.store.models import model_folders
from fairtone.transcription.scoring import METRIC_MEANINGS

st.title("Audit")
activity = st.container()

with st.sidebar:
    st.subheader("New audit")
    if picked := pick_corpus("audit"):
        name, corpus = picked
        splits = [*corpus.splits, "all"]
        split = st.selectbox("Split", splits, splits.index(default_split(corpus)))
        model = st.selectbox("Model", model_folders(), key="model", persist_state="session")
        if st.button("Run audit", type="primary", width="stretch", icon=":material/play_arrow:"):
            with activity, show_errors():
                start_audit(name, corpus, split, model)
    st.page_link("views/corpora.py", label="Add your own corpus", icon=":material/add:")

result_column, group_column, metric_column = st.columns([5, 3, 2])
with result_column:
    shown = pick_audit()
audit = shown.audit
choices = groupings(shown)
by = group_column.multiselect("Group by", choices, choices[:1], help="Choose two to cross them.")
metric = metric_column.selectbox(
    "Metric",
    audit.scored_metrics or [audit.lead_metric],
    audit.scored_metrics.index(audit.lead_metric) if audit.scored_metrics else 0,
    help="\n\n".join(f"**{name}**: {METRIC_MEANINGS[name]}" for name in audit.metrics),
)
for remark in audit.remarks:
    st.warning(plain(remark), icon=":material/warning:")
if not by:
    advice = (
        "Choose a column to group by." if choices else "Add a column such as gender to compare."
    )
    st.info(advice, icon=":material/info:")
    show_table(audit.clips.round(3), "audit-clips.csv")
    st.stop()

result = audit.gaps(by)
histogram = histogram_of(shown, by)
st.markdown(("**Synthetic voices.** " * audit.is_synthetic) + plain(finding(result, metric)))
scores_tab, notes_tab, pitch_tab, clips_tab = st.tabs(
    ["Scores", "Transcriptions", "Pitch", "Clips"], key="audit_tab", on_change="rerun"
)

if scores_tab.open:
    with scores_tab:
        show_figure(group_scores_figure(result))
        st.caption(
            "Large dots are group scores, and bars their 95% intervals."
            + " Faint dots are single speakers." * bool(result.speaker)
        )
        st.markdown("\n".join(f"- {plain(note)}" for note in caveats(result, metric)))
        show_table(group_table(result), "audit-groups.csv")
        st.caption(
            "Gap is the best group's score minus the worst's, and Ratio the worst over the best. "
            "p tests whether all groups are alike. F is men's score minus women's."
        )
        show_table(gap_table(result), "audit-gaps.csv")
elif notes_tab.open:
    with notes_tab:
        if isinstance(shown, OwnAudit):
            show_examples(shown, by, metric)
        else:
            st.info(
                "A stored result has no recordings or labels, which are not ours to share. "
                "Press **Run audit** to see and hear each group's transcriptions.",
                icon=":material/info:",
            )
elif pitch_tab.open:
    with pitch_tab:
        if histogram is None:
            st.info("A stored result has pitch for one column at a time.", icon=":material/info:")
        else:
            st.markdown(plain(pitch_finding(histogram)))
            show_figure(distribution_figure(histogram))
else:
    with clips_tab:
        percent = st.column_config.NumberColumn(format="percent")
        columns = dict.fromkeys(audit.metrics, percent)
        show_table(audit.clips.round(4), "audit-clips.csv", column_config=columns)

with st.container(horizontal=True):
    for label, file_name, content in (
        ("Download report", "audit.html", lambda: audit_report(audit, result, histogram)),
        ("Download JSON", "audit.json", lambda: json.dumps(result.to_dict(), indent=2)),
    ):
        st.download_button(
            label, content, file_name, on_click="ignore", icon=":material/download:"
        )
if isinstance(shown, StoredAudit):
    st.caption(f"{plain(shown.source)} Measured with `{shown.command}`.")
