"""What all commands share: help, the version, progress and the encoding of their output."""

import json
import os
import subprocess
import sys
from importlib.metadata import version

import pytest

from fairtone.io import progress

EVERY_HELP = """
import sys, time, typer.main
from fairtone.cli import app

def ask(command, *words):
    app([*words, "--help"], standalone_mode=False)
    for name, below in getattr(command, "commands", {}).items():
        ask(below, *words, name)

start_s = time.process_time()
ask(typer.main.get_command(app))
heavy = {"av", "numpy", "pandas", "scipy", "streamlit", "torch"} & set(sys.modules)
print(start_s, *heavy, file=sys.stderr)
"""


def test_no_help_loads_a_heavy_library_and_starting_takes_under_half_a_second():
    done = subprocess.run([sys.executable, "-c", EVERY_HELP], capture_output=True, check=True)
    cpu_s, *heavy = done.stderr.split()
    assert (heavy, float(cpu_s) < 0.5) == ([], True)
    assert done.stdout.count(b"Usage:") > 30


def test_the_version(fairtone_command):
    assert fairtone_command("--version") == (0, f"fairtone {version('fairtone')}\n", "")


def test_a_log_gets_progress_from_slow_work_only(monkeypatch, capsys):
    now_s = 0
    monkeypatch.setattr(progress.time, "monotonic", lambda: now_s)
    assert list(progress.with_progress(range(1000), "Quick")) == list(range(1000))
    for _ in progress.with_progress(range(7), "Scoring"):
        now_s += 4
    assert capsys.readouterr() == ("", "Scoring: 3 of 7\nScoring: 6 of 7\n")


def test_output_is_utf8_where_the_system_would_use_a_code_page(tmp_path):
    (table := tmp_path / "a.csv").write_text("city,f1\n東京,1\nMálaga,0\n", encoding="utf-8")
    command = [sys.executable, "-m", "fairtone", "gaps", table, "--by", "city", "--score", "f1"]
    as_on_windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.check_output([*command, "--json"], env=as_on_windows)
    assert set(json.loads(printed)["metrics"]["f1"]["groups"]) == {"東京", "Málaga"}


def test_the_current_folder_is_filled_and_not_replaced(fairtone_command, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    one_clip = "--speakers", 1, "--clips-per-speaker", 1
    _, printed, said = fairtone_command("corpus", "synth", "--out", ".", *one_clip)
    assert (printed, said) == ("manifest.csv\n", "Wrote 1 synthetic clip.\n")
    assert fairtone_command("corpus", "check", "manifest.csv")[0] == 0
    assert [path.name for path in tmp_path.iterdir()] == ["here"]


def test_a_path_that_the_system_refuses_gets_a_message(fairtone_command, home):
    home.touch()
    for command in ["corpus", "synth", "--out", "x" * 300], ["cache", "fill", "quick"]:
        code, _, said = fairtone_command(*command)
        assert (code, said[:7], said.count("\n")) == (2, "Error: ", 1)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such pipes")
def test_an_output_never_replaces_a_pipe(fairtone_command, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    code, _, said = fairtone_command("gaps", "a.csv", "--by", "city", "--report", pipe)
    assert (code, "is a device or a pipe" in said, pipe.is_fifo()) == (2, True, True)
