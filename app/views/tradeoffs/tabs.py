"""Below the trade-off figure: every point as a table, what the rule saw, and the sources."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from components.common import inform, plain, say, show_points, show_table
from components.glossary import explain
from components.page_parts import offer_downloads, show_tabs
from fairtone.report.tradeoffs.caveats import caveats
from fairtone.report.tradeoffs.detail_figures import probe_figure
from fairtone.report.tradeoffs.document import tradeoff_report
from fairtone.report.tradeoffs.figures import plane_figure
from fairtone.report.tradeoffs.findings import (
    NO_CHOICE,
    fairness_meaning,
    probe_finding,
    tally_finding,
)
from fairtone.report.tradeoffs.tables import POINTS_KEY, choice_table, points_table, to_dict
from fairtone.report.tradeoffs.view import View
from fairtone.studies.tradeoffs.analysis import Analysis
from fairtone.studies.tradeoffs.choosing import RESAMPLES, Choice
from fairtone.studies.tradeoffs.published import published
from views.tradeoffs.point import show_clickable


def show_details(name: str, analysis: Analysis, choice: Choice | None, view: View) -> None:
    show_points(caveats(analysis, choice))
    contents = {
        "Every point": lambda: _show_points(analysis, view),
        "What the rule saw": lambda: _show_choice(analysis, choice, view),
        "What a probe reads": lambda: _show_probe(analysis, view),
        "Published": _show_published,
        "How it was made": lambda: _show_sources(analysis),
    }
    show_tabs(contents, key="tradeoff_tab")
    offer_downloads(
        "tradeoffs",
        lambda: tradeoff_report(name, analysis, choice, view.lift),
        lambda: to_dict(analysis, choice, view.lift),
    )
    st.caption(plain(" ".join(analysis.sweep.sources)))


def _show_points(analysis: Analysis, view: View) -> None:
    plane = analysis.plane
    if tally := tally_finding(plane):
        say(tally)
    meaning = f"{plane.basis.title}, {plane.basis.split} split. F is {fairness_meaning(plane)}."
    st.caption(f"{plain(meaning)} {POINTS_KEY}")
    _show_rows(points_table(analysis, view.lift), "tradeoff-points.csv")


def _show_rows(table: pd.DataFrame, file_name: str) -> None:
    tenths = st.column_config.NumberColumn(format="%.1f")
    columns = dict.fromkeys(table.select_dtypes("float"), tenths)
    pinned = {"Point": st.column_config.TextColumn(pinned=True)}
    show_table(table, file_name, column_config=columns | pinned)


def _show_choice(analysis: Analysis, choice: Choice | None, view: View) -> None:
    if choice is None or analysis.chooser is None:
        inform(plain(NO_CHOICE))
        return
    valid = analysis.chooser.plane
    st.caption(
        f"{plain(valid.basis.title)}, valid split. The rule refuses the shaded points, which lose "
        f"δ or more. Wins are shares of {RESAMPLES:,} resamples of each group's speakers.",
        help=explain(valid.basis.metric),
    )
    shaded = replace(
        view,
        plane=valid,
        as_changes=False,
        with_published=False,
        is_close_up=False,
        tolerance_points=choice.tolerance_points,
    )
    show_clickable(plane_figure(shaded), "valid")
    _show_rows(choice_table(valid, choice), "tradeoff-choice.csv")


def _show_probe(analysis: Analysis, view: View) -> None:
    say(probe_finding(analysis))
    if analysis.readings:
        show_clickable(probe_figure(analysis, view.selected), "probe")
        st.caption(
            "A probe is a small network that guesses the attribute from a model's features. "
            "Further left, it reads less. Marks grow with λ. A thick line spans a point's seeds."
        )


def _show_published() -> None:
    st.caption(
        f"Published, on other data: {published().source}. U is in percent, and F is men's score "
        "minus women's, in points. The paper gives no intervals and no repeated seeds."
    )
    show_table(published().table, "tradeoff-published.csv")


def _show_sources(analysis: Analysis) -> None:
    records = analysis.sweep.records
    description = analysis.sweep.points[0].runs[0].recipe.get("description", "")
    st.markdown(plain(description))
    for command in dict.fromkeys(filter(None, (r.get("command") for r in records.values()))):
        st.code(command, language=None, wrap_lines=True)
