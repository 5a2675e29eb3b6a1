"""How every page shows errors, users' text, figures and tables."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from fairtone.errors import InputError
from fairtone.tables import spreadsheet_csv

_WORD_JOINER = "\N{WORD JOINER}"


@contextmanager
def show_errors() -> Iterator[None]:
    """End the block at bad input, with its message and no traceback."""
    try:
        yield
    except InputError as error:
        st.error(plain(str(error)), icon=":material/error:")


def plain(text: str) -> str:
    """Keep text from being read as Markdown, a link, an icon or a formula."""
    # Streamlit finds links and :shortcodes: after it has removed escapes, so these are broken up.
    unlinked = re.sub(r"(:(?=[^\s\d])|@|(?<=www)\.)", rf"\1{_WORD_JOINER}", text)
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", unlinked)


def show_figure(figure: go.Figure, key: str | None = None) -> None:
    st.plotly_chart(figure, key=key, config={"displaylogo": False})


def show_table(table: pd.DataFrame, file_name: str, **options: Any) -> None:
    """Show a table with a button that downloads it. ``options`` go to `st.dataframe`."""
    st.dataframe(table, hide_index=True, placeholder="n/a", **options)
    st.download_button(
        "Download table",
        lambda: spreadsheet_csv(table),
        file_name,
        "text/csv",
        key=f"download_{file_name}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )
