"""The tabs of the Cultures page that show trained models: scores, languages and filters."""

import streamlit as st

from components.choices import pick_grouping, pick_metric
from components.common import (
    finding_above,
    inform,
    plain,
    show_confounds,
    show_figure,
    show_small_print,
    show_table,
    warn,
)
from components.studies import all_studies, front_end_studies
from fairtone.frontends import LABELS
from fairtone.report import PUBLISHED
from fairtone.report.cultures import allocation, figures, findings, languages, tables
from fairtone.studies import MEL
from fairtone.studies.cultures import HIGH_HZ, LEARNED, LOW_HZ, learned_filters, paper
from fairtone.studies.recognition import (
    COLLECTION,
    LANGUAGE,
    TONALITY,
    Benchmark,
    BenchmarkScores,
    score_benchmark,
)
from fairtone.tasks import TEXT
from views.cultures.opening import STUDY_KEY

_HOW_TO_TRAIN = "On the Train page, run the recipe frontends-digits on a corpus of yours."
_NOTHING = "nothing"


def show_models(published: bool) -> None:
    if studies := front_end_studies():
        _show_study(studies)
        st.subheader("Table 2: every study", anchor=False)
        st.caption("Compare down a column. Columns differ in corpus, task and metric.")
        show_table(tables.overview_table(studies), "table_2.csv")
    else:
        inform(f"No front-end study has finished. {_HOW_TO_TRAIN}")
    st.markdown("**What the stored studies leave out**")
    show_small_print(findings.NOT_MEASURED)
    if published:
        st.subheader(f"Table 2 and Figure 1: {PUBLISHED.lower()}", anchor=False)
        for tab, (name, domain) in zip(
            st.tabs([name.capitalize() for name in paper().domains]),
            paper().domains.items(),
            strict=True,
        ):
            with tab:
                show_figure(figures.published_figure(domain), key=f"cultures_published_{name}")
                show_table(tables.published_table(domain), f"published_table_2_{name}.csv")


def show_languages(published: bool) -> None:
    studies = all_studies()
    audits = [one for one in studies if not one.is_trained and LANGUAGE in one.groupings]
    if audits:
        _show_recogniser(audits)
    st.subheader("Table 4: mel against another front-end, by language", anchor=False)
    speech = [one for one in studies if one.is_trained and one.task == TEXT]
    others = [name for name in LABELS if name != MEL]
    other = st.selectbox("Against", others, others.index("leaf"), LABELS.__getitem__, width=220)
    if len(table := languages.language_table(speech, other, published)):
        with finding_above(languages.language_finding(table, other)):
            show_table(table, "table_4.csv")
        show_confounds(
            "Each study has its own speakers and material. Compare front-ends along a row, and "
            "never the rows of different studies. The Scores view describes each corpus."
        )
    else:
        inform(f"No speech study has finished mel and {LABELS[other]}. {_HOW_TO_TRAIN}")
    if published:
        st.subheader(f"Table 4: {PUBLISHED.lower()}", anchor=False)
        show_table(languages.published_language_table(), "published_table_4.csv", height="content")


def show_filters(published: bool) -> None:
    frontend = st.segmented_control(
        "Front-end",
        LEARNED,
        default="leaf",
        required=True,
        format_func=LABELS.__getitem__,
        key="cultures_learned",
        bind="query-params",
    )
    if not (found := learned_filters(front_end_studies(), frontend)):
        inform(f"No run with {LABELS[frontend]} has finished. {_HOW_TO_TRAIN}")
        return
    printed = paper().share_in_band.get(frontend) if published else None
    with finding_above(allocation.allocation_finding(found)):
        show_figure(figures.allocation_figure(found, printed), key="cultures_allocation")
    show_figure(figures.movement_figure(found), key="cultures_movement")
    st.caption(
        "Figure 2: the filters before and after training, as means over seeds. The grey band is "
        f"{LOW_HZ}–{HIGH_HZ} Hz, where the pitch of speech lies."
    )
    show_confounds(
        "The studies differ in voices, task and bandwidth as well as in tone. The stored ones "
        "train a small network for minutes, and filters may move further in a longer run."
    )
    show_table(allocation.allocation_table(found), "figure_2.csv")


def _show_study(studies: list[Benchmark]) -> None:
    with st.container(horizontal=True):
        study = _pick("Study", studies, STUDY_KEY)
        options = [by for by in study.groupings if study.has_comparable_groups or by == COLLECTION]
        by = pick_grouping([*options, _NOTHING], "cultures_by", width=170)
        metric = pick_metric(list(study.metrics), "cultures_metric", width=170)
    found = score_benchmark(study, None if by == _NOTHING else by, metric)
    is_grouped = len(found.group_sizes) > 1
    within_groups = is_grouped and not study.has_comparable_groups
    finding = findings.within_groups_finding(found) if within_groups else findings.finding(found)
    warn([findings.unlearned_warning(found)])
    with finding_above(finding, title="Synthetic" * study.is_synthetic):
        show_figure(figures.benchmark_figure(found), key="cultures_scores")
    st.caption("Figure 1: scores by front-end and group, with 95% intervals.")
    show_confounds(findings.confounds(study))
    if not within_groups:
        show_table(tables.system_table(found), "frontends.csv")
    if is_grouped and not within_groups:
        key = f"Gaps by {by}. {tables.GAP_KEY} Reduction is the part of mel's gap that is closed."
        st.caption(plain(key))
        show_table(tables.gap_table(found), "frontend_gaps.csv")
    if is_grouped:
        with st.expander("Scores in each group", expanded=within_groups):
            show_table(tables.group_table(found), "frontends_by_group.csv")
            if len(changes := tables.group_change_table(found)):
                st.caption("The change from mel within each group, in points.")
                show_table(changes, "frontends_against_mel.csv")
    _show_method(found)


def _show_recogniser(audits: list[Benchmark]) -> None:
    with st.container(horizontal=True):
        audit = _pick("Recogniser", audits, "cultures_recogniser")
        metric = pick_metric(audit.metrics_of_all_clips, "cultures_rate", width=170)
    found, pooled = score_benchmark(audit, LANGUAGE, metric), None
    if TONALITY in audit.groupings:
        pooled = score_benchmark(audit, TONALITY, metric)
    with finding_above(languages.recogniser_finding(found, pooled)):
        show_figure(figures.languages_figure(found), key="cultures_languages")
    show_confounds(
        audit.source
        or "A recogniser's gap reflects its training data too, so this is no test of mel."
    )
    show_table(tables.group_table(found), "recogniser_by_language.csv", height="content")
    if pooled:
        own_notes = " ".join(n for n in findings.notes(pooled) if n not in findings.notes(found))
        st.caption(plain(f"Tonal against non-tonal languages. {tables.GAP_KEY} {own_notes}"))
        show_table(tables.gap_table(pooled), "recogniser_gap.csv")
    _show_method(found)


def _show_method(found: BenchmarkScores) -> None:
    units = f"{found.metric} is in percent. Differences are in points, with intervals in brackets."
    commands = found.benchmark.commands
    measured = f"Measured with: {'; '.join(commands)}" if commands else ""
    show_small_print([units, *findings.notes(found), measured])


def _pick(label: str, studies: list[Benchmark], key: str) -> Benchmark:
    by_title = {findings.menu_title(one): one for one in studies}
    return by_title[st.selectbox(label, by_title, key=key, bind="query-params", width=460)]
