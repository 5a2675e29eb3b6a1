"""The buttons that download a result."""

import streamlit as st

from components.common import offer_download
from components.page_parts import offer_downloads
from fairtone.auditing import Result
from fairtone.report.audit import result_parts


def offer_result_downloads(result: Result, stem: str, metric: str | None = None) -> None:
    with st.container(horizontal=True):
        offer_downloads(stem, result.title, lambda: result_parts(result, metric), result.to_dict)
        offer_download("Download CSV", f"{stem}.csv", result.to_csv)
