"""``fairtone app``: the Streamlit app, from any folder."""

import signal
import sys
from typing import Annotated

import typer

from fairtone.cli.options import Device
from fairtone.io.folders import bundled


def open_app(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The first free one from 8501 by default.")
    ] = None,
    device: Device = None,
) -> None:
    """Open the app in a browser. Any account but yours needs the token that it prints."""
    from streamlit.web import cli

    # The settings beside the app say the same, but a user's own could overrule them.
    options = ["--server.address=localhost", "--browser.gatherUsageStats=false"]
    if port:
        options.append(f"--server.port={port}")
    # The server shuts down on Ctrl-C and then raises it again, which would count as a failure.
    signal.signal(signal.SIGINT, lambda *_: sys.exit())
    cli.main(["run", str(bundled("app") / "main.py"), *options])
