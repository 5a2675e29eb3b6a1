"""The audit of any system from a table of its results."""

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from components.common import inform, offer_download, plain, show_errors, warn
from components.glossary import explain
from components.page_parts import show_parts
from fairtone.auditing import (
    EXAMPLE_NAME,
    Guesses,
    Options,
    Result,
    ScoreColumns,
    example_csv,
    gaps_of_file,
    guess_roles,
    with_more_columns,
)
from fairtone.corpus import MoreColumns
from fairtone.io import Table, read_table
from fairtone.report.audit import findings_parts, remarks
from views.audit.downloads import offer_result_downloads
from views.audit.table_roles import pick_roles

_EXAMPLE_KEY = "example"
_UPLOAD, _HELD = "table_upload", "table_held"
_PREVIEW_ROWS = 5
_FORMAT = """
Upload a CSV, Excel, JSON or Parquet file with **one row a clip**. It needs a column to group by,
such as `gender`, and one of: a **score**; a **reference** and a **hypothesis** (WER, CER); or a
**label** and a **prediction** (accuracy, macro-F1). Add `speaker` for honest intervals, and
`system` and `seed` to compare models.
"""


def show_table_audit() -> None:
    with st.sidebar:
        upload = _pick_upload()
    with show_errors():
        if upload is None:
            key = _EXAMPLE_KEY
            table, guesses = _read(key, EXAMPLE_NAME, example_csv())
            _introduce(table)
        else:
            key = upload.file_id
            table, guesses = _read(key, upload.name, upload.getvalue())
        given = table
        with st.sidebar:
            more, more_key = _pick_more_columns() if upload else (MoreColumns(), "")
        if more:
            key += more_key
            table, guesses = _extended(key, table, more)
        with st.sidebar:
            roles = pick_roles(table, guesses, key)
        if isinstance(roles, str):
            warn(table.remarks)
            inform(roles)
            st.dataframe(table.cells.head(_PREVIEW_ROWS), hide_index=True)
            return

        result, metric = _audit(key, *roles, given, more), None
        warn(remarks(result))
        if not result.options.system and len(metrics := result.scored_metrics) > 1:
            metric = st.segmented_control("Metric", metrics, default=metrics[0], required=True)
        first, *rest = findings_parts(result, metric)
        lead = "**Synthetic example.** " if upload is None else ""
        st.markdown(lead + plain(str(first)), help=explain(str(first)))
        show_parts(rest, "table")
        offer_result_downloads(result, "synthetic-gaps" if upload is None else "gaps", metric)


def _pick_upload() -> UploadedFile | None:
    """A visit to another page empties the uploader, so the table is held beside it."""
    state = st.session_state

    def hold() -> None:
        state[_HELD] = state[_UPLOAD]

    if upload := st.file_uploader(
        "Table of results",
        key=_UPLOAD,
        on_change=hold,
        help="It is not saved, and is forgotten when you reload.",
    ):
        return upload
    if held := state.get(_HELD):
        label = f"Remove {plain(held.name)}"
        st.button(label, on_click=lambda: state.pop(_HELD), icon=":material/close:")
    return held


@st.cache_resource(max_entries=6, show_spinner="Reading the table…")
def _read(key: str, name: str, _data: bytes) -> tuple[Table, Guesses]:
    table = read_table(_data, [], name=name)
    return table, guess_roles(table)


def _pick_more_columns() -> tuple[MoreColumns, str]:
    """Return them with a text that changes whenever they do."""
    with st.expander("Add columns"):
        uploads = st.file_uploader(
            "Tables of speakers or clips",
            accept_multiple_files=True,
            help="Each is joined on the column that it shares, ignoring folders and extensions.",
        )
        rule = st.text_input(
            "Columns from an id",
            placeholder="id={scene}-{city}-{clip}",
            help="The column to read, and a name in braces for each of its parts.",
            key="table_extract",
            persist_state="session",
        ).strip()
    tables = tuple(_read(one.file_id, one.name, one.getvalue())[0] for one in uploads)
    return MoreColumns(tables, (rule,) if rule else ()), repr(
        [rule, *(u.file_id for u in uploads)]
    )


@st.cache_resource(max_entries=3, show_spinner="Adding the columns…")
def _extended(key: str, _table: Table, _more: MoreColumns) -> tuple[Table, Guesses]:
    table = with_more_columns(_table, _more)
    return table, guess_roles(table)


@st.cache_resource(max_entries=8, show_spinner="Comparing the groups…")
def _audit(
    key: str, scores: ScoreColumns, options: Options, _table: Table, _more: MoreColumns
) -> Result:
    return gaps_of_file(with_more_columns(_table, _more, scores), scores, options)


def _introduce(example: Table) -> None:
    with st.container(border=True):
        st.markdown(_FORMAT, help=explain(_FORMAT))
        with st.expander("The synthetic table behind the example below", type="compact"):
            st.dataframe(example.cells.head(_PREVIEW_ROWS), hide_index=True)
            offer_download("Download the example", EXAMPLE_NAME, example_csv)
