"""The buttons that download a result."""

import streamlit as st

from components.common import offer_download
from components.page_parts import offer_downloads
from fairtone.auditing.result import Result
from fairtone.report.audit.document import result_blocks
from fairtone.report.document import html_report


def offer_result_downloads(result: Result, stem: str, metric: str | None = None) -> None:
    with st.container(horizontal=True):
        offer_downloads(
            stem, lambda: html_report(result.title, result_blocks(result, metric)), result.to_dict
        )
        offer_download("Download CSV", f"{stem}.csv", result.to_csv)
