import os
import sys
from pathlib import Path

import pytest

from fairtone.cli import main

# Tests run side by side, where more threads would only wait for each other.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OMP_NUM_THREADS"] = "1"


@pytest.fixture(scope="session")
def corpora():
    folder = os.environ.get("FAIRTONE_CORPORA")
    if not folder:
        pytest.skip("needs real audio: set FAIRTONE_CORPORA to the folder of corpora")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Keep every test out of the user's own data folder."""
    monkeypatch.setenv("FAIRTONE_HOME", str(tmp_path / "home"))
    # The option --device sets it, which must not outlast the test.
    monkeypatch.setenv("FAIRTONE_DEVICE", "cpu")
    return tmp_path / "home"


@pytest.fixture
def fairtone_command(monkeypatch, capsys):
    """Run ``fairtone`` with some arguments, and return its exit code, output and messages."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["fairtone", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def work_at_once(monkeypatch):
    """Do a page's audits and probes in this process. The browser tests start real ones."""
    from fairtone.jobs import control, worker

    def do_now(job, lock):
        with lock:
            for run in job.runs:
                worker.attempt(job, run)

    monkeypatch.setattr(control, "detach", do_now)
