"""``fairtone gaps``, from the arguments to the exit code."""

import json
import subprocess
import sys

import pytest

from fairtone.cli import main

TABLE = "Speaker;Gender;F1\n007;female;0,9\n7;Female ;0,7\nNA;male;0,5\nb;male;0,3\nMean;;0,6\n"
OPTIONS = ("--by", "gender", "--score", "F1")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(table, *options):
        (tmp_path / "t.csv").write_text(table, encoding="utf-8")
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["fairtone", "gaps", "t.csv", *options])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return run


def test_json_is_alone_on_standard_output(run):
    code, out, err = run(TABLE, *OPTIONS, "--json")
    found = json.loads(out)["metrics"]["F1"]
    assert code == 0
    assert (found["gap"], found["signed_gap"], found["ratio"]) == pytest.approx((0.4, -0.4, 0.5))
    assert [group["speakers"] for group in found["groups"].values()] == [2, 2]
    assert "t.csv, line 6: left out" in err


def test_names_stay_text_on_screen_and_in_the_report(run, tmp_path):
    name = "[bold]<img src=x>"
    code, out, _ = run(TABLE.replace(";male", f";{name}"), *OPTIONS, "--report", "r.html")
    assert code == 0
    assert any(line.startswith(name) and "40.0%" in line for line in out.splitlines())
    report = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "&lt;img src=x&gt;" in report
    assert "<img src=x>" not in report


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("", OPTIONS, "t.csv is empty"),
        ("gender,f1\n", OPTIONS, "t.csv: The table has no rows"),
        ("gender,f1\nf,\n", OPTIONS, "t.csv: the 'F1' column is empty"),
        ("gender,f1\nf,high\n", OPTIONS, "t.csv, line 2: f1 'high' is not a number"),
        (TABLE, ("--by", "age", "--score", "F1"), "t.csv has no 'age' column"),
        (TABLE, (*OPTIONS, "--speaker", "singer"), "t.csv has no 'singer' column"),
        (TABLE, ("--by", "gender,", "--score", "F1"), "name is empty"),
        (TABLE, ("--by", "f1", "--score", "F1"), "'F1' is the score"),
        ("gender,f1\nf,1\n", (*OPTIONS, "--report", "t.csv"), "would replace t.csv"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(run, table, options, message):
    code, out, err = run(table, *options)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_torch_is_not_imported(tmp_path):
    (tmp_path / "t.csv").write_text(TABLE)
    script = "import sys; sys.modules['torch'] = None; from fairtone.cli import main; main()"
    command = [sys.executable, "-c", script, "gaps", tmp_path / "t.csv", *OPTIONS]
    assert b"lowest for male" in subprocess.run(command, capture_output=True, check=True).stdout
