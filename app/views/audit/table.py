"""The audit of any system from a table of its results."""

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from components.common import (
    inform,
    offer_download,
    plain,
    show_errors,
    show_figure,
    show_points,
    show_table,
    warn,
)
from components.glossary import explain
from components.page_parts import offer_downloads, show_scores
from fairtone.auditing import example_table
from fairtone.auditing.guesses import Guesses, guess_roles
from fairtone.auditing.table_audit import Roles, TableAudit, audit_table
from fairtone.io.tables import Table, read_table, spreadsheet_csv
from fairtone.report.audit import system_figures as systems
from fairtone.report.audit import systems as systems_summary
from fairtone.report.audit.gaps import finding, results_table
from fairtone.stats import Gaps
from fairtone.stats.systems import SystemComparison
from views.audit.table_roles import pick_roles

_EXAMPLE_KEY = "example"
_UPLOAD, _HELD = "table_upload", "table_held"
_PREVIEW_ROWS = 5
_SHOWN_FINDINGS = 3
_FORMAT = """
Upload a CSV or Excel file with **one row a clip**. It needs a column to group by, such as
`gender`, and one of: a **score**; a **reference** and a **hypothesis** (WER, CER); or a **label**
and a **prediction** (accuracy, macro-F1). Add `speaker` for honest intervals, and `system` and
`seed` to compare models.
"""


def show_table_audit() -> None:
    with st.sidebar:
        upload = _pick_upload()
    with show_errors():
        if upload is None:
            key = _EXAMPLE_KEY
            table, guesses = _read(key, example_table.NAME, example_table.example_csv())
            _introduce(table)
        else:
            key = upload.file_id
            table, guesses = _read(key, upload.name, upload.getvalue())
        warn(table.remarks)
        with st.sidebar:
            roles = pick_roles(table, guesses, key)
        if isinstance(roles, str):
            inform(roles)
            st.dataframe(table.cells.head(_PREVIEW_ROWS), hide_index=True)
            return

        audit = _audit(key, roles, table)
        lead = "**Synthetic example.** " if upload is None else ""
        if audit.comparison:
            _show_systems(audit.comparison, lead)
        else:
            _show_gaps(audit.gaps, audit.lead_metric, lead)
        _offer_downloads(audit, table.name, "synthetic-gaps" if upload is None else "gaps")


def _pick_upload() -> UploadedFile | None:
    """A visit to another page empties the uploader, so the table is held beside it."""
    state = st.session_state

    def hold() -> None:
        state[_HELD] = state[_UPLOAD]

    if upload := st.file_uploader(
        "Table of results",
        key=_UPLOAD,
        on_change=hold,
        help="CSV or Excel. It is not saved, and is forgotten when you reload.",
    ):
        return upload
    if held := state.get(_HELD):
        label = f"Remove {plain(held.name)}"
        st.button(label, on_click=lambda: state.pop(_HELD), icon=":material/close:")
    return held


@st.cache_resource(max_entries=3, show_spinner="Reading the table…")
def _read(key: str, name: str, _data: bytes) -> tuple[Table, Guesses]:
    table = read_table(_data, [], name=name)
    return table, guess_roles(table)


@st.cache_resource(max_entries=8, show_spinner="Comparing the groups…")
def _audit(key: str, roles: Roles, _table: Table) -> TableAudit:
    return audit_table(_table, roles)


def _introduce(example: Table) -> None:
    with st.container(border=True):
        st.markdown(_FORMAT, help=explain(_FORMAT))
        with st.expander("The synthetic table behind the example below", type="compact"):
            st.dataframe(example.cells.head(_PREVIEW_ROWS), hide_index=True)
            offer_download("Download the example", example_table.NAME, example_table.example_csv)


def _show_gaps(result: Gaps, metric: str, lead: str) -> None:
    available = [name for name, found in result.metrics.items() if found.overall is not None]
    if len(available) > 1:
        metric = st.segmented_control("Metric", available, default=metric, required=True)
    text = finding(result, metric)
    st.markdown(lead + plain(text), help=explain(text))
    show_scores(result, metric, "table", only_that=True)


def _show_systems(comparison: SystemComparison, lead: str) -> None:
    findings = systems_summary.comparison_findings(comparison)
    first = findings[:_SHOWN_FINDINGS]
    st.markdown(lead + "\n\n".join(map(plain, first)), help=explain(*first))
    if rest := findings[_SHOWN_FINDINGS:]:
        with st.expander(f"The other {len(rest)} pairs"):
            show_points(rest)
    show_figure(systems.systems_figure(comparison))
    st.caption(systems.SYSTEMS_KEY)
    show_figure(systems.changes_figure(comparison))
    st.caption(systems.CHANGES_KEY)
    show_points(systems_summary.comparison_caveats(comparison))
    show_table(systems_summary.comparison_table(comparison), "table-changes.csv")
    st.caption("Each system on its own. Here p tests whether its groups are all alike.")
    show_table(systems_summary.systems_table(comparison), "table-systems.csv")
    st.caption("Each group under each system, with 95% intervals in brackets.")
    show_table(systems_summary.groups_table(comparison), "table-groups.csv")


def _offer_downloads(audit: TableAudit, table_name: str, stem: str) -> None:
    with st.container(horizontal=True):
        offer_downloads(stem, lambda: systems.table_report(table_name, audit), audit.to_dict)
        offer_download(
            "Download CSV", f"{stem}.csv", lambda: spreadsheet_csv(results_table(audit.gaps))
        )
