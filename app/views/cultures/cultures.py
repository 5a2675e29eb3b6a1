import pandas as pd
import streamlit as st

from components.address import pick, pick_segment
from components.choices import pick_metric
from components.common import say, show_confounds, show_small_print, show_table
from components.page_parts import show_parts, show_tabs, show_views
from components.studies import show_findings, warn_if_absent
from fairtone import studies
from fairtone.frontends import LABELS
from fairtone.report import cultures as report
from views.cultures import untrained
from views.cultures.opening import MODELS_TAB, MODELS_VIEW_KEY, STUDY_KEY, TAB_KEY

_NOTHING, _TONE_ERROR = "nothing", "tone error"
_CLAIMS_KEY = (
    "The paper's claims, beside our measurements. A signed figure is a difference in points, from "
    "mel unless the claim says otherwise. In brackets are 95% intervals, not corrected for the "
    "number of comparisons. The published figures are of other data, so a verdict on direction "
    "says more than one on size. Your own runs of its benchmarks are under Trained models."
)


@st.cache_resource(max_entries=1, show_spinner="Reading the stored studies…")
def overview() -> tuple[str, pd.DataFrame]:
    return report.frontend_overview(studies.benchmarks())


def show_choice() -> None:
    advice, table = overview()
    say(advice)
    figures = dict.fromkeys(table.columns[1:], st.column_config.NumberColumn(format="%.1f"))
    show_table(table, "front_ends.csv", height="content", column_config=figures)
    st.caption(
        f"{report.OVERVIEW_KEY} Intervals are under Trained models, and for low voices under "
        "Gender gap on the Front-ends page."
    )


def show_resolution() -> None:
    # This view builds the banks, and so loads torch, which the others open without.
    from views.cultures import resolution

    resolution.show_resolution()


def show_scores() -> None:
    """The paper's Tables 2 and 4 and its Figure 1, for one study at a time."""
    by_name = {one.name: one for one in studies.benchmarks()}
    titles = {name: report.menu_title(one) for name, one in by_name.items()}
    warn_if_absent(STUDY_KEY, titles)
    with st.container(horizontal=True):
        # It opens on the tone errors that the page's advice rests on.
        name = pick(
            "Study", titles, STUDY_KEY, report.TONE_STUDY, format_func=titles.get, width=460
        )
        study = by_name[name]
        options = study.groupings if study.has_comparable_groups else [studies.COLLECTION]
        by = pick("Group by", [*options, _NOTHING], "by", width=170)
        default = _TONE_ERROR if _TONE_ERROR in study.metrics else None
        metric = pick_metric(list(study.metrics), "cultures_metric", default, width=170)
    scores = studies.score_benchmark(study, None if by == _NOTHING else by, metric)
    commands = [f"Measured with: {command}" for command in study.recorded("command")]
    show_findings(report.benchmark_parts(scores), scores.caveats, "frontends", *commands)


def show_filters() -> None:
    name = pick_segment("Front-end", studies.LEARNED, "cultures_learned", format_func=LABELS.get)
    learned = studies.learned_filters(studies.benchmarks(), name)
    show_parts(report.filter_parts(learned, name), "filters")
    show_confounds(
        "The studies differ in voices, task and bandwidth as well as in tone. The stored ones "
        "train a small network for minutes, and filters may move further in a longer run."
    )


def show_verdicts() -> None:
    finding, outcomes = report.claims_overview()
    say(finding)
    show_table(outcomes, "verdicts.csv", height="content")
    claims = studies.stored_claims()
    section = pick("Claims about", claims["Section"].unique(), "cultures_claims", width=300)
    # A narrow window would hide the last column.
    columns = ["Verdict", "Claim", "Published", "Ours", "Measured on"]
    table = claims.loc[claims["Section"] == section, columns]
    widths = {"Verdict": {"width": 190}, "Claim": {"width": 430}}
    show_table(table, "claims.csv", caption=_CLAIMS_KEY, height="content", column_config=widths)
    show_small_print(f"{name}: {meaning}" for name, meaning in studies.verdict_key().to_numpy())


st.title("Cultures", anchor=False)
st.caption("Which front-end serves tonal languages, low voices and microtonal music?")
probes = {
    "Tones": untrained.show_abx,
    "Intervals": untrained.show_intervals,
    "Resolution": show_resolution,
}
models = {"Scores": show_scores, "Learned filters": show_filters}
paper = {
    "Verdicts": show_verdicts,
    "As published": lambda: show_parts(report.published_parts(), "published"),
}
contents = {
    "Which front-end?": show_choice,
    "Without training": lambda: show_views(probes, "untrained"),
    MODELS_TAB: lambda: show_views(models, MODELS_VIEW_KEY),
    "The paper's claims": lambda: show_views(paper, "claims"),
}
show_tabs(contents, TAB_KEY)
st.caption(
    "Tables and figures are numbered as in “Cross-Cultural Bias in Mel-Scale Representations”, "
    "and hold our own measurements unless they are marked as published. Figure 3, fairness "
    "against cost, is on the Trade-offs page."
)
