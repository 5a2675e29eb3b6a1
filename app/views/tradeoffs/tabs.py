"""Below the trade-off figure: every point as a table, the model selection, and the sources."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from components.common import explain, inform, plain, say, show_points, show_table
from components.page_parts import offer_downloads, show_tabs
from fairtone.report.tradeoffs import (
    NO_CHOICE,
    View,
    caveats,
    evaluation_title,
    narrowing_finding,
    points_key,
    points_table,
    probe_figure,
    probe_finding,
    selection_table,
    tradeoff_blocks,
    tradeoff_figure,
    tradeoff_json,
)
from fairtone.studies.tradeoffs import RESAMPLES, Analysis, Selection, published_points
from views.tradeoffs.point import show_clickable


def show_details(name: str, analysis: Analysis, selection: Selection | None, view: View) -> None:
    show_points(caveats(analysis, selection))
    contents = {
        "Every point": lambda: _show_points(analysis, view),
        "Model selection": lambda: _show_selection(selection, view),
        "Probe": lambda: _show_probe(analysis, view),
        "Published": _show_published,
        "How it was made": lambda: _show_sources(analysis),
    }
    show_tabs(contents, key="tradeoff_tab")
    offer_downloads(
        "tradeoffs",
        f"Trade-offs in {name}",
        lambda: tradeoff_blocks(analysis, selection, view.lift),
        lambda: tradeoff_json(analysis, selection, view.lift),
    )
    st.caption(plain(" ".join(analysis.sweep.sources)))


def _show_points(analysis: Analysis, view: View) -> None:
    tradeoff = analysis.reported
    if narrowing := narrowing_finding(tradeoff):
        say(narrowing)
    measured = f"The metric is {evaluation_title(tradeoff.evaluation)}."
    st.caption(plain(f"{measured} {points_key(tradeoff)}"))
    _show_rows(points_table(analysis, view.lift), "tradeoff-points.csv")


def _show_rows(table: pd.DataFrame, file_name: str) -> None:
    tenths = st.column_config.NumberColumn(format="%.1f")
    columns = dict.fromkeys(table.select_dtypes("float"), tenths)
    pinned = {"Point": st.column_config.TextColumn(pinned=True)}
    show_table(table, file_name, column_config=columns | pinned)


def _show_selection(selection: Selection | None, view: View) -> None:
    if selection is None:
        inform(plain(NO_CHOICE))
        return
    valid = selection.valid
    st.caption(
        f"{plain(evaluation_title(valid.evaluation))}. The rule refuses the shaded points, which "
        f"lose δ or more. Wins are shares of {RESAMPLES:,} resamples of each group's speakers.",
        help=explain(valid.evaluation.metric),
    )
    shaded = replace(
        view,
        tradeoff=valid,
        as_changes=False,
        with_published=False,
        is_close_up=False,
        tolerance_points=selection.tolerance_points,
    )
    show_clickable(tradeoff_figure(shaded), "valid")
    _show_rows(selection_table(selection), "tradeoff-selection.csv")


def _show_probe(analysis: Analysis, view: View) -> None:
    say(probe_finding(analysis))
    if analysis.probes:
        show_clickable(probe_figure(analysis, view.selected), "probe")
        st.caption(
            "A probe is a small network that guesses the attribute from a model's features. "
            "Further left, it does worse. Marks grow with λ. A thick line spans a point's seeds."
        )


def _show_published() -> None:
    st.caption(
        f"Published, on other data: {published_points().source}. U is in percent, and F is men's "
        "score minus women's, in points. The paper gives no intervals and no repeated seeds."
    )
    show_table(published_points().table, "tradeoff-published.csv")


def _show_sources(analysis: Analysis) -> None:
    records = analysis.sweep.records
    description = analysis.sweep.points[0].runs[0].recipe.get("description", "")
    st.markdown(plain(description))
    for command in dict.fromkeys(filter(None, (r.get("command") for r in records.values()))):
        st.code(command, language=None, wrap_lines=True)
