"""The Audit page's tabs."""

from dataclasses import replace

import streamlit as st

from components.common import inform, plain, say, show_errors, show_figure, show_points, show_table
from components.corpus_files import findings_for
from fairtone.auditing.findings import Findings
from fairtone.auditing.overview import OVERVIEW_KEY, overview_table
from fairtone.auditing.saved import OwnAudit
from fairtone.auditing.shifts import SHIFT_KEY
from fairtone.auditing.stored import StoredAudit
from fairtone.auditing.why import KIND_MEANINGS
from fairtone.corpus.statistics import pitch_histogram
from fairtone.report.audit.system_figures import systems_figure
from fairtone.report.audit.systems import comparison_caveats, comparison_findings, comparison_table
from fairtone.report.audit.why_figures import PITCH_KEY, errors_figure, pitch_figure, shift_figure
from fairtone.report.pitch_figures import distribution_figure, distribution_key
from fairtone.report.pitch_findings import pitch_coverage, pitch_finding
from fairtone.stats.systems import SystemComparison
from views.audit.runs import Shown, add_transposition, all_audits, corpus_of


def show_reasons(found: Findings, shown: Shown, metric: str) -> None:
    reasons = found.reasons
    _name_the_metric(found, metric)
    st.subheader("Score against pitch", anchor=False)
    say(reasons.pitch_finding)
    if len(reasons.by_pitch):
        show_figure(pitch_figure(reasons.by_pitch, reasons.metric))
        st.caption(PITCH_KEY)

    st.subheader("Transposition test", anchor=False)
    if (curves := reasons.shift_curves) is not None:
        say(reasons.shift_finding or "")
        show_figure(shift_figure(curves, reasons.metric))
        st.caption(SHIFT_KEY)
        with st.expander("As a table"):
            show_table(curves.round(4), "audit-transposition.csv")
    else:
        _offer_transposition(shown)

    meanings = "\n\n".join(f"**{kind}**: {words}" for kind, words in KIND_MEANINGS.items())
    st.subheader("Errors by kind", anchor=False, help=meanings)
    say(reasons.errors_finding)
    if len(reasons.error_rates):
        show_figure(errors_figure(reasons.error_rates))
        if lacking := [kind for kind in KIND_MEANINGS if kind not in found.audit.errors]:
            st.caption(f"This result has no count of: {', '.join(lacking)}.")
        show_table(reasons.error_table, "audit-errors.csv")


def show_pitch(found: Findings, shown: Shown) -> None:
    if isinstance(shown, StoredAudit):
        histogram = shown.histograms.get(", ".join(found.by))
    else:
        corpus = corpus_of(shown)
        survey = findings_for(corpus).read(corpus)
        histogram = pitch_histogram(
            replace(corpus, rows=found.audit.clips), found.by, survey=survey
        )
    if histogram is None:
        known = " or ".join(shown.histograms if isinstance(shown, StoredAudit) else ())
        way = f"Group it by {known}." if known else "The Corpora page has those of your corpora."
        inform(plain(f"This result has no pitch distribution for that grouping. {way}"))
        return
    say(pitch_finding(histogram))
    show_figure(distribution_figure(histogram))
    st.caption(f"{distribution_key(histogram)} {plain(pitch_coverage(histogram))}")


def show_systems(found: Findings, metric: str) -> None:
    _name_the_metric(found, metric)
    st.subheader("On these clips", anchor=False)
    if comparison := found.comparison:
        show_comparison(comparison)
    else:
        inform(plain(f"{found.comparison_obstacle} Run another audit in the sidebar."))
    st.subheader("On every corpus", anchor=False)
    st.caption(OVERVIEW_KEY)
    show_table(overview_table(all_audits()), "audit-overview.csv")


def show_comparison(comparison: SystemComparison) -> None:
    show_points(comparison_findings(comparison))
    show_figure(systems_figure(comparison))
    st.caption(plain(" ".join(comparison_caveats(comparison))))
    show_table(comparison_table(comparison), "audit-systems.csv")


def show_clips(found: Findings) -> None:
    columns = dict.fromkeys(found.audit.metrics, st.column_config.NumberColumn(format="percent"))
    show_table(found.audit.clips.round(4), "audit-clips.csv", column_config=columns)


def _name_the_metric(found: Findings, chosen: str) -> None:
    if chosen != (metric := found.audit.lead_metric):
        inform(f"This tab is about {metric}, whichever metric is chosen above.")


def _offer_transposition(shown: Shown) -> None:
    st.markdown("Move the same recordings from -12 to +12 semitones, and score each copy.")
    if not isinstance(shown, OwnAudit):
        inform(
            "This result has no transposition test. Choose a **Stored** result on marg above, or "
            "press **Run audit** to test a corpus of your own."
        )
    elif shown.model is None:
        inform(
            "Write the copies with `fairtone corpus transpose`, run your system on them, and "
            "audit its notes on that corpus."
        )
    elif st.button("Run transposition test", help="It takes about 15 times as long as the audit."):
        with show_errors():
            add_transposition(shown)
            st.rerun()
