"""The tabs of the Cultures page that show trained models: scores, languages and filters."""

import streamlit as st

from components.choices import pick_grouping, pick_metric
from components.common import (
    inform,
    plain,
    say,
    show_confounds,
    show_figure,
    show_small_print,
    show_table,
    warn,
)
from components.glossary import explain
from fairtone.frontends import LABELS
from fairtone.models.recognition.config import TEXT
from fairtone.report.cultures import figures as plots
from fairtone.report.cultures import standings as tables
from fairtone.studies.cultures import allocation, languages, trained
from fairtone.studies.cultures.cautions import study_chance_warning
from fairtone.studies.cultures.published import MARK, paper
from fairtone.studies.cultures.trained import LANGUAGE, TONALITY, standings_of, title_of
from fairtone.studies.recognition.benchmarks import Benchmark
from fairtone.studies.recognition.standings import BASELINE
from views.cultures.studies import STUDY_KEY, all_studies, front_end_studies

_HOW_TO_TRAIN = "On the Train page, run a frontends recipe on a corpus of yours."
_NOTHING = "nothing"
_GAP_KEY = (
    "The gap lies between the best and the worst group, in points. The ratio is the worst "
    "group's score over the best's, with an error rate taken as 100% less the error."
)


def show_models(published: bool) -> None:
    if studies := front_end_studies():
        _show_study(studies)
        st.subheader("Table 2: every study", anchor=False)
        st.caption("Compare down a column. Columns differ in corpus, task and metric.")
        show_table(trained.overview_table(studies), "table_2.csv")
    else:
        inform(f"No front-end study has finished. {_HOW_TO_TRAIN}")
    st.markdown("**What the stored studies leave out**")
    show_small_print(list(trained.NOT_MEASURED))
    if published:
        st.subheader(f"Table 2 and Figure 1: {MARK.lower()}", anchor=False)
        for tab, (name, domain) in zip(
            st.tabs([name.capitalize() for name in paper().domains]),
            paper().domains.items(),
            strict=True,
        ):
            with tab:
                show_figure(plots.published_figure(domain), key=f"cultures_published_{name}")
                show_table(domain.table, f"published_table_2_{name}.csv")


def show_languages(published: bool) -> None:
    studies = all_studies()
    audits = [one for one in studies if not one.is_trained and LANGUAGE in one.groupings]
    if audits:
        _show_recogniser(audits)
    st.subheader("Table 4: mel against another front-end, by language", anchor=False)
    speech = [one for one in studies if one.is_trained and one.task == TEXT]
    others = [name for name in LABELS if name != BASELINE]
    other = st.selectbox("Against", others, others.index("leaf"), LABELS.__getitem__, width=220)
    if len(table := languages.language_table(speech, other, published)):
        say(languages.language_finding(table, other))
        show_table(table, "table_4.csv")
        show_confounds(
            "Each study has its own speakers and material. Compare front-ends along a row, and "
            "never the rows of different studies. The Trained models tab describes each corpus."
        )
    else:
        inform(f"No speech study has finished mel and {LABELS[other]}. {_HOW_TO_TRAIN}")
    if published:
        st.subheader(f"Table 4: {MARK.lower()}", anchor=False)
        show_table(paper().language_table, "published_table_4.csv", height="content")


def show_filters(published: bool) -> None:
    frontend = st.segmented_control(
        "Front-end",
        allocation.LEARNED,
        default="leaf",
        required=True,
        format_func=LABELS.__getitem__,
        key="cultures_learned",
    )
    if not (found := allocation.learned_filters(front_end_studies(), frontend)):
        inform(f"No run with {LABELS[frontend]} has finished. {_HOW_TO_TRAIN}")
        return
    say(allocation.allocation_finding(found))
    printed = paper().share_in_band.get(frontend) if published else None
    show_figure(plots.allocation_figure(found, printed), key="cultures_allocation")
    show_figure(plots.movement_figure(found), key="cultures_movement")
    st.caption(
        "Figure 2: the filters before and after training, as means over seeds. The grey band is "
        f"{allocation.LOW_HZ}–{allocation.HIGH_HZ} Hz, where the pitch of speech lies."
    )
    show_confounds(
        "The studies differ in voices, task and bandwidth as well as in tone. The stored ones "
        "train a small network for minutes, and filters may move further in a longer run."
    )
    show_table(allocation.allocation_table(found), "figure_2.csv")


def _show_study(studies: list[Benchmark]) -> None:
    with st.container(horizontal=True):
        study = _pick("Study", studies, STUDY_KEY)
        by = pick_grouping([*trained.groupings_of(study), _NOTHING], "cultures_by", width=170)
        metric = pick_metric(list(study.metrics), "cultures_metric", width=170)
    found = standings_of(study, None if by == _NOTHING else by, metric)
    is_grouped = len(found.units) > 1
    changes = trained.group_changes(study, by, metric) if is_grouped else {}
    keeps_apart = is_grouped and not trained.has_gaps(study)
    finding = trained.changes_finding(found, changes) if keeps_apart else tables.finding(found)
    warn([trained.unlearned_warning(found), study_chance_warning(study)])
    st.markdown("**Synthetic.** " * study.is_synthetic + plain(finding), help=explain(finding))
    show_figure(plots.standings_figure(found), key="cultures_standings")
    st.caption("Figure 1: scores by front-end and group, with 95% intervals.")
    show_confounds(trained.confounds_of(study))
    if not keeps_apart:
        show_table(tables.system_table(found), "frontends.csv")
    if is_grouped and not keeps_apart:
        st.caption(plain(f"Gaps by {by}. {_GAP_KEY} Reduction is the part of mel's gap closed."))
        show_table(tables.gap_table(found), "frontend_gaps.csv")
    if is_grouped:
        with st.expander("Scores in each group", expanded=keeps_apart):
            show_table(tables.group_table(found), "frontends_by_group.csv")
            if changes:
                show_table(trained.changes_table(changes), "frontends_against_mel.csv")
    _show_method(study, found.metric, found.notes)


def _show_recogniser(audits: list[Benchmark]) -> None:
    with st.container(horizontal=True):
        audit = _pick("Recogniser", audits, "cultures_recogniser")
        metrics = languages.metrics_for_all(audit)
        metric = pick_metric(metrics, "cultures_rate", width=170)
    found, pooled = standings_of(audit, LANGUAGE, metric), None
    if TONALITY in audit.groupings:
        pooled = standings_of(audit, TONALITY, metric)
    say(languages.recogniser_finding(found, pooled))
    figure = plots.languages_figure(found, languages.tonality_of(audit))
    show_figure(figure, key="cultures_languages")
    show_confounds(
        audit.source
        or "A recogniser's gap reflects its training data too, so this is no test of mel."
    )
    show_table(tables.group_table(found), "recogniser_by_language.csv", height="content")
    if pooled:
        own_notes = " ".join(note for note in pooled.notes if note not in found.notes)
        st.caption(plain(f"Tonal against non-tonal languages. {_GAP_KEY} {own_notes}"))
        show_table(tables.gap_table(pooled), "recogniser_gap.csv")
    _show_method(audit, metric, found.notes)


def _show_method(study: Benchmark, metric: str, notes: tuple[str, ...]) -> None:
    commands = f"Measured with: {'; '.join(study.commands)}" * bool(study.commands)
    units = f"{metric} is in percent. Differences are in points, with 95% intervals in brackets."
    show_small_print([units, *dict.fromkeys(notes), commands])


def _pick(label: str, studies: list[Benchmark], key: str) -> Benchmark:
    by_title = {title_of(one): one for one in studies}
    return by_title[st.selectbox(label, by_title, key=key, persist_state="session", width=460)]
