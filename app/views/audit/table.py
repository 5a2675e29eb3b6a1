"""The audit of any system from a table of its results."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from components.address import pick_segment, pick_value
from components.common import (
    explain,
    finding_above,
    inform,
    offer_download,
    plain,
    show_errors,
    warn,
)
from components.page_parts import show_parts
from fairtone.auditing import (
    Guesses,
    Options,
    Result,
    ScoreColumns,
    gaps_of_tables,
    guess_roles,
    with_more_columns,
)
from fairtone.auditing.kept_tables import remove_table, tables_beside
from fairtone.corpus import MoreColumns
from fairtone.io import KeptFile, Table, bundled, read_table
from fairtone.report import Plot
from fairtone.report.audit import caveats_part, findings_parts, headline
from views.audit.questions import say_adjusted
from views.audit.results import offer_result_downloads
from views.audit.table_roles import pick_roles

_EXAMPLE_KEY, _EXAMPLE = "example", bundled("assets") / "synthetic-results.csv"
EXAMPLE_TITLE = "Example: a table of results (synthetic)"
_PREVIEW_ROWS = 5
_FORMAT = """
In the sidebar, upload a CSV, Excel, JSON or Parquet file with **one row a clip**. It needs a
column to group by, such as `gender`, and one of: a **score**; a **reference** and a **hypothesis**
(WER, CER); or a **label** and a **prediction** (accuracy, macro-F1). Add `speaker` for honest
intervals, and `system` and `seed` to compare models.
"""


def table_title(file: KeptFile) -> str:
    return f"Table: {file.name}"


def show_table_audit(file: KeptFile | None, controls: DeltaGenerator) -> None:
    """With no file, show the example."""
    controls.subheader("This table", anchor=False)
    if file:
        controls.button(
            f"Remove {plain(file.name)}",
            on_click=remove_table,
            args=(file,),
            icon=":material/delete:",
        )
    with show_errors():
        if file is None:
            key = _EXAMPLE_KEY
            table, guesses = _read(key, _EXAMPLE.name, _EXAMPLE.read_bytes)
            _introduce(table)
        else:
            key = file.digest[:16]
            table, guesses = _read(key, file.name, file.read)
        given = table
        with controls:
            more, more_key = _pick_more_columns(file) if file else (MoreColumns(), "")
        if more:
            key += more_key
            table, guesses = _extended(key, table, more)
        with controls:
            roles = pick_roles(table, guesses, _short(file) if file else key)
            st.divider()
        if isinstance(roles, str):
            warn(table.remarks)
            inform(roles)
            st.dataframe(table.cells.head(_PREVIEW_ROWS), hide_index=True)
            return

        result, metric = _audit(key, *roles, given, more), None
        warn(caveats_part(result, serious=True).notes)
        if not result.options.system and len(metrics := result.scored_metrics) > 1:
            metric = pick_segment("Metric", metrics, "audit_metric")
        parts = findings_parts(result, metric)
        figure = next((part for part in parts if isinstance(part, Plot)), None)
        first = (
            str(parts[0])
            if result.options.system
            else headline(result, metric or result.lead_metric)
        )
        with finding_above(first, title="Synthetic example" * (file is None)):
            say_adjusted(result, metric or result.lead_metric)
            show_parts([figure] if figure else [], "table")
        show_parts([part for part in parts if part is not figure and part is not first], "table")
        offer_result_downloads(result, "synthetic-gaps" if file is None else "gaps", metric)


def _short(file: KeptFile) -> str:
    """Name a table in the keys of its choices, so that each table has its own."""
    return file.digest[:6]


@st.cache_resource(max_entries=6, show_spinner="Reading the table…")
def _read(key: str, name: str, _content: Callable[[], bytes]) -> tuple[Table, Guesses]:
    table = read_table(_content(), [], name=name)
    return table, guess_roles(table)


def _pick_more_columns(file: KeptFile) -> tuple[MoreColumns, str]:
    """Return them with a text that changes whenever they do."""
    kept, key = tables_beside(file), f"table_columns_{file.digest[:16]}"
    with st.expander("Add columns", expanded=bool(kept.by_name())):
        uploads = st.file_uploader(
            "Tables of speakers or clips",
            accept_multiple_files=True,
            key=key,
            help="Each is joined on the column that it shares, ignoring folders and extensions.",
        )
        taken = st.session_state.setdefault("table_taken", set())
        for upload in (upload for upload in uploads if upload.file_id not in taken):
            kept.keep(upload.name, upload.getvalue())
            taken.add(upload.file_id)
        files = kept.by_name().values()
        for one in files:
            st.button(
                f"Remove {plain(one.name)}",
                key=f"remove_{one.path.stem}",
                on_click=one.remove,
                type="tertiary",
            )
        rule = pick_value(
            st.text_input,
            "Columns from an id",
            f"extract_{_short(file)}",
            "",
            placeholder="id={scene}-{city}-{clip}",
            help="The column to read, and a name in braces for each of its parts.",
        ).strip()
    tables = tuple(_read(one.digest, one.name, one.read)[0] for one in files)
    return MoreColumns(tables, (rule,) if rule else ()), repr([rule, *(f.digest for f in files)])


@st.cache_resource(max_entries=3, show_spinner="Adding the columns…")
def _extended(key: str, _table: Table, _more: MoreColumns) -> tuple[Table, Guesses]:
    table = with_more_columns(_table, _more)
    return table, guess_roles(table)


@st.cache_resource(max_entries=8, show_spinner="Comparing the groups…")
def _audit(
    key: str, scores: ScoreColumns, options: Options, _table: Table, _more: MoreColumns
) -> Result:
    result = gaps_of_tables([_table], scores, options, _more)
    if options.speakers_needed and not result.lead_gaps.is_fraction:
        # The gap was typed in the scores' own unit, and not in points.
        in_units = replace(result.options, speakers_needed=100 * options.speakers_needed)
        return replace(result, options=in_units)
    return result


def _introduce(example: Table) -> None:
    with st.container(border=True):
        st.markdown(_FORMAT, help=explain(_FORMAT))
        with st.expander("The synthetic table behind the example below", type="compact"):
            st.dataframe(example.cells.head(_PREVIEW_ROWS), hide_index=True)
            offer_download("Download the example", _EXAMPLE.name, _EXAMPLE.read_bytes)
