"""Importing a public data set from a folder, or downloading one."""

from functools import partial

import streamlit as st

from components.common import plain
from components.progress import progress_bar
from fairtone.corpus import LAYOUTS, Entry, Written, download, import_corpus, library
from fairtone.errors import InputError


def import_form(key: str) -> tuple[Entry, Written] | None:
    """Return the new corpus in the run that adds it."""
    narrow, wide = st.columns([1, 2], vertical_alignment="bottom")
    layout = narrow.selectbox(
        "Layout", list(LAYOUTS), format_func=lambda name: LAYOUTS[name].title, key=f"{key}_layout"
    )
    wide.caption(plain(f"Needs {LAYOUTS[layout].files}. The audio stays where it is."))
    with st.form(f"{key}_form", border=False):
        places = st.columns(3)
        source = places[0].text_input("Folder", placeholder="~/data/my-set", key=f"{key}_source")
        attributes = places[1].text_input(
            "Attributes file",
            placeholder="Optional",
            help="Gender or other groups: a CSV file whose `id` column names clips or speakers, "
            "or JSON that maps each id to a gender.",
            key=f"{key}_attributes",
        )
        name = places[2].text_input("Name", placeholder=LAYOUTS[layout].title, key=f"{key}_name")
        if not st.form_submit_button("Import", type="primary"):
            return None
    if not (source := library.typed_path(source)):
        raise InputError("The path is empty. Give the folder that holds the data set.")
    write = partial(
        import_corpus,
        layout,
        source,
        attributes=library.typed_path(attributes) or None,
        progress=progress_bar("Writing clip"),
    )
    with st.spinner("Reading the data set…"):
        return library.add_written(name.strip() or LAYOUTS[layout].title, write)


def download_button() -> tuple[Entry, Written] | None:
    """Return vocadito in the run that adds it."""
    wanted = download.VOCADITO
    size_mb = wanted.size_bytes / 1e6
    st.caption(
        f"{wanted.credit}: 40 clips of solo singing by 29 singers in several languages, with "
        f"notes and pitch tracks. It names no genders. The download is {size_mb:.0f} MB from "
        "Zenodo, and is verified by its checksum. Keep this page open until it ends."
    )
    if not st.button("Download vocadito", type="primary", icon=":material/download:"):
        return None
    bar = st.progress(0.0, "Connecting…")

    def show(done_bytes: int) -> None:
        share = min(done_bytes / wanted.size_bytes, 1.0)
        bar.progress(share, f"{done_bytes / 1e6:.0f} of {size_mb:.0f} MB")

    try:
        return library.add_written(
            "vocadito", partial(download.download_corpus, wanted, on_bytes=show)
        )
    finally:
        bar.empty()
