"""The Audit page's tabs."""

from dataclasses import replace

import streamlit as st

from components.audit_runs import OwnAudit, Shown, add_transposition, all_audits
from components.common import plain, show_errors, show_figure, show_table
from fairtone.audit.findings import Findings
from fairtone.audit.overview import OVERVIEW_KEY, overview_table
from fairtone.audit.shifts import SHIFT_KEY
from fairtone.audit.stored import StoredAudit
from fairtone.audit.why import KIND_MEANINGS
from fairtone.corpus.statistics import pitch_coverage, pitch_finding, pitch_histogram
from fairtone.fairness import Gaps
from fairtone.fairness.summary import caveats, gap_table, group_table
from fairtone.fairness.systems import SystemComparison
from fairtone.fairness.systems_summary import (
    comparison_caveats,
    comparison_findings,
    comparison_table,
)
from fairtone.plots.gaps import figure_key, group_scores_figure
from fairtone.plots.pitch import distribution_figure, distribution_key
from fairtone.plots.systems import systems_figure
from fairtone.plots.why import PITCH_KEY, errors_figure, pitch_figure, shift_figure

_INFO = ":material/info:"


def show_scores(gaps: Gaps, metric: str, *, only_that: bool = False) -> None:
    show_figure(group_scores_figure(gaps, [metric] if only_that else None))
    st.caption(figure_key(gaps))
    st.markdown("\n".join(f"- {plain(note)}" for note in caveats(gaps, metric)))
    show_table(group_table(gaps), "audit-groups.csv")
    st.caption(
        "Gap is the highest group score minus the lowest, and Ratio the lowest over the highest. "
        "p tests whether all groups are alike."
        + " F is men's score minus women's."
        * (gaps.metrics[metric].signed_gap is not None)
    )
    show_table(gap_table(gaps), "audit-gaps.csv")


def show_reasons(found: Findings, shown: Shown, metric: str) -> None:
    reasons = found.reasons
    _name_the_metric(found, metric)
    st.subheader("Score against pitch", anchor=False)
    st.markdown(plain(reasons.pitch_finding))
    if len(reasons.by_pitch):
        show_figure(pitch_figure(reasons.by_pitch, reasons.metric))
        st.caption(PITCH_KEY)

    st.subheader("Transposition test", anchor=False)
    if (curves := reasons.shift_curves) is not None:
        st.markdown(plain(reasons.shift_finding or ""))
        show_figure(shift_figure(curves, reasons.metric))
        st.caption(SHIFT_KEY)
        with st.expander("As a table"):
            show_table(curves.round(4), "audit-transposition.csv")
    else:
        _offer_transposition(shown)

    meanings = "\n\n".join(f"**{kind}**: {words}" for kind, words in KIND_MEANINGS.items())
    st.subheader("Errors by kind", anchor=False, help=meanings)
    st.markdown(plain(reasons.errors_finding))
    if len(reasons.error_rates):
        show_figure(errors_figure(reasons.error_rates))
        if lacking := [kind for kind in KIND_MEANINGS if kind not in found.audit.errors]:
            st.caption(f"This result has no count of: {', '.join(lacking)}.")
        show_table(reasons.error_table, "audit-errors.csv")


def show_pitch(found: Findings, shown: Shown) -> None:
    if isinstance(shown, StoredAudit):
        histogram = shown.histograms.get(", ".join(found.by))
    else:
        corpus = replace(shown.corpus, rows=found.audit.clips)
        histogram = pitch_histogram(corpus, found.by, survey=shown.survey)
    if histogram is None:
        st.info("This result has no pitch distribution for that grouping.", icon=_INFO)
        return
    st.markdown(plain(pitch_finding(histogram)))
    show_figure(distribution_figure(histogram))
    st.caption(f"{distribution_key(histogram)} {plain(pitch_coverage(histogram))}")


def show_systems(found: Findings, metric: str) -> None:
    _name_the_metric(found, metric)
    st.subheader("On these clips", anchor=False)
    if comparison := found.comparison:
        show_comparison(comparison)
    else:
        st.info(found.comparison_obstacle, icon=_INFO)
    st.subheader("On every corpus", anchor=False)
    st.caption(OVERVIEW_KEY)
    show_table(overview_table(all_audits()), "audit-overview.csv")


def show_comparison(comparison: SystemComparison) -> None:
    st.markdown("\n".join(f"- {plain(words)}" for words in comparison_findings(comparison)))
    show_figure(systems_figure(comparison))
    st.caption(plain(" ".join(comparison_caveats(comparison))))
    show_table(comparison_table(comparison), "audit-systems.csv")


def show_clips(found: Findings) -> None:
    columns = dict.fromkeys(found.audit.metrics, st.column_config.NumberColumn(format="percent"))
    show_table(found.audit.clips.round(4), "audit-clips.csv", column_config=columns)


def _name_the_metric(found: Findings, chosen: str) -> None:
    if chosen != (metric := found.audit.lead_metric):
        st.info(f"This tab is about {metric}, whichever metric is chosen above.", icon=_INFO)


def _offer_transposition(shown: Shown) -> None:
    st.markdown("Move the same recordings from -12 to +12 semitones, and score each copy.")
    if not isinstance(shown, OwnAudit):
        st.info("This result has no transposition test. The stored ones on marg do.", icon=_INFO)
    elif shown.system.listen is None:
        st.info(
            "Write the copies with `fairtone corpus transpose`, run your system on them, and "
            "audit its notes on that corpus.",
            icon=_INFO,
        )
    elif st.button("Run transposition test", help="It takes about 15 times as long as the audit."):
        with show_errors():
            add_transposition(shown)
            st.rerun()
