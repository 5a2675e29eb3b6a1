"""``fairtone app``: the Streamlit app, from any folder."""

import os
from typing import Annotated

import typer

from fairtone.cli.options import Device
from fairtone.io.folders import bundled


def open_app(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The first free one from 8501 by default.")
    ] = None,
    show_private: Annotated[
        bool,
        typer.Option(
            "--show-private",
            help="Show every browser's uploaded corpora and audits, as after losing your cookies.",
        ),
    ] = False,
    device: Device = None,
) -> None:
    """Open the app in a browser. Only this machine can reach it."""
    from streamlit.web import cli

    if show_private:
        from fairtone.corpus.library import SHOW_PRIVATE_VARIABLE

        os.environ[SHOW_PRIVATE_VARIABLE] = "1"
    # The settings beside the app say the same, but a user's own could overrule them.
    options = ["--server.address=localhost", "--browser.gatherUsageStats=false"]
    if port:
        options.append(f"--server.port={port}")
    cli.main(["run", str(bundled("app") / "main.py"), *options])
