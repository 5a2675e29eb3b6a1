"""Running a command in this process."""

import io
import sys
from contextlib import redirect_stdout
from unittest.mock import patch

from fairtone import cli


def run(command):
    """Return what ``fairtone COMMAND`` prints."""
    with (
        patch.object(sys, "argv", ["fairtone", *command.split()]),
        redirect_stdout(io.StringIO()) as output,
    ):
        try:
            cli.main()
        except SystemExit as ending:
            assert not ending.code, command
    return output.getvalue()
