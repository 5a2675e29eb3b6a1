"""``fairtone app``: the Streamlit app, from any folder."""

from typing import Annotated

import typer

from fairtone.store.folders import bundled


def open_app(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The first free one from 8501 by default.")
    ] = None,
) -> None:
    """Open the app in a browser. Only this machine can reach it."""
    from streamlit.web import cli

    # The settings beside the app say the same, but a checkout on Windows may lack that link.
    options = ["--server.address=localhost", "--browser.gatherUsageStats=false"]
    if port:
        options.append(f"--server.port={port}")
    cli.main(["run", str(bundled("app") / "main.py"), *options])
