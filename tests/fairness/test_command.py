"""``fairtone gaps``, from the arguments to the exit code."""

import json
import subprocess
import sys

import pandas as pd
import pytest

from fairtone.cli import main
from fairtone.io.folders import bundled

TABLE = "Speaker;Gender;F1\n007;female;0,9\n7;Female ;0,7\nNA;male;0,5\nb;male;0,3\nMean;;0,6\n"
EXAMPLE = bundled("assets") / "synthetic-results.csv"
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
        (TABLE, ("--by", "gender"), "Nothing to measure"),
        (TABLE, (*OPTIONS, "--seed", "speaker"), "Name the system column"),
        (TABLE, (*OPTIONS, "--system", "Gender"), "'Gender' is the system"),
        (TABLE.partition("Mean")[0], ("--by", "age:3", "--score", "F1"), "no column 'age'"),
        ("gender,f1\nf,1\n", (*OPTIONS, "--csv", "./t.csv"), "would replace t.csv"),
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
    command += ["--report", tmp_path / "r.html", "--csv", tmp_path / "r.csv"]
    assert b"lowest for male" in subprocess.run(command, capture_output=True, check=True).stdout


@pytest.mark.parametrize(
    ("table", "gate", "code", "message"),
    [
        (TABLE, ("--max-gap", "0.4"), 0, "Passed --max-gap 0.4"),
        (TABLE, ("--max-gap", "0.39"), 1, "the gap in F1 is 0.4 (worst: male"),
        (TABLE, ("--min-ratio", "0.5"), 0, "Passed --min-ratio 0.5"),
        (TABLE, ("--max-gap", "0.5", "--min-ratio", "0.8"), 1, "Failed --min-ratio 0.8"),
        ("gender,f1\nf,1\n", ("--max-gap", "0.5"), 1, "only one group"),
        ("gender,f1\nf,1\nm,1\nx,\n", ("--max-gap", "0.5"), 1, "no clip of x has a score"),
        ("gender,f1\nf,0\nm,0\n", ("--min-ratio", "0.5"), 1, "cannot be computed"),
        ("gender,f1\nf,70\nm,74\n", ("--max-gap", "5"), 0, "Passed"),
        (TABLE, ("--max-gap", "5"), 2, "Write --max-gap 0.05 for 5 points"),
        (TABLE, ("--max-gap", "nan"), 2, "--max-gap must be"),
        (TABLE, ("--min-ratio", "80"), 2, "Write 0.8"),
    ],
)
def test_gates(run, table, gate, code, message):
    found_code, _, err = run(table, *OPTIONS, *gate)
    assert found_code == code
    assert message in err


def test_csv_holds_numbers_and_no_formula(run, tmp_path):
    run(TABLE.replace(";male", ";=1+1"), *OPTIONS, "--csv", "out.csv")
    rows = pd.read_csv(tmp_path / "out.csv").set_index("group")
    assert rows.loc["'=1+1", ["score", "speakers", "gap"]].tolist() == pytest.approx([0.4, 2, 0.4])


def test_text_in_bins_of_age(run):
    table = 'Age,Said,Heard\n20,"One, two",one two\n50,one two,one\n,one,one\n'
    options = "--by", "age:40/", "--reference", "said", "--hypothesis", "Heard", "--json"
    code, out, err = run(table, *options, "--max-gap", "0.1")
    found = json.loads(out)["metrics"]["WER"]
    assert (found["worst_group"], found["gap"]) == ("age 40 and over", 0.5)
    assert (code, found["lower_is_better"], found["unknown"]["clips"]) == (1, True, 1)
    assert "Failed --max-gap 0.1: the gap in WER" in err


def test_systems_are_compared_and_the_candidate_must_pass_the_gate(run, tmp_path):
    options = *OPTIONS, "--system", "System", "--seed", "seed"
    code, out, _ = run(EXAMPLE.read_text(), *options, "--json", "--max-gap", "0.1")
    result = json.loads(out)
    assert list(result["metrics"]) == result["comparisons"][0]["systems"]
    assert result["comparisons"][0]["seeds"] == [3, 3]
    assert result["metrics"]["baseline"]["gap"] > 0.1
    assert (code, {gate["system"] for gate in result["gates"]}) == (0, {"retrained"})
    _, out, _ = run(EXAMPLE.read_text(), *options, "--report", "r.html")
    assert out.startswith("From baseline to retrained, F1 over all clips improves")
    assert "The gap shrinks from" in (tmp_path / "r.html").read_text(encoding="utf-8")
