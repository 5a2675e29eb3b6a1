"""``fairtone audit``."""

import json
import shutil

import pandas as pd
import pytest

from fairtone.io.folders import bundled
from fairtone.io.notes.files import read_notes
from user_files import workbook


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_planted_gap_is_measured_from_csv_and_midi(audit, quartet):
    read_notes(quartet / "system/c.csv").save(quartet / "system/c.mid")
    (quartet / "system/c.csv").unlink()
    code, out, _ = audit("--estimates", quartet / "system", "--json")
    metrics = json.loads(out)["metrics"]
    assert code == 0
    assert metrics["COn"]["gap"] == 0
    assert metrics["COnP"]["worst_group"] == "male"
    found = [metrics["COnP"][key] for key in ("overall", "gap", "ratio", "signed_gap")]
    assert found == pytest.approx([5 / 6, 1 / 3, 2 / 3, -1 / 3])


def test_estimates_may_be_workbooks_or_have_no_header(audit, quartet):
    system = quartet / "system"
    expected = audit("--estimates", system, "--json")
    rows = [line.split(",") for line in (system / "a.csv").read_text().splitlines()]
    (system / "a.csv").rename(system / "a.xlsx").write_bytes(workbook(Notes=rows))
    edit((system / "c.csv").rename(system / "c.txt"), "onset_s,offset_s,pitch_midi\n", "")
    assert audit("--estimates", system, "--json") == expected


def test_the_bundled_model_prints_a_table_and_writes_a_report(audit, quartet):
    edit(quartet / "manifest.csv", ",male", ",<b>male")
    code, out, _ = audit("--report", quartet / "report.html")
    assert code == 0
    assert "fairtone-notes on" in out
    assert "Every group has the same COnP, 100.0%." in out
    report = (quartet / "report.html").read_text()
    assert "<td>&lt;b&gt;male</td>" in report
    assert "<b>male" not in report


def test_a_clip_with_no_estimate_is_reported(audit, quartet):
    (quartet / "system/d.csv").unlink()
    _, out, err = audit("--estimates", quartet / "system", "--json")
    assert json.loads(out)["metrics"]["COnP"]["groups"]["male"]["clips"] == 1
    assert "1 of 4 clips" in err and "audio/d.wav" in err


def test_missing_labels_are_null_and_not_zero(audit, quartet):
    edit(quartet / "manifest.csv", "notes/a.csv", "")
    for name in "bcd":
        edit(quartet / f"notes/{name}.csv", ",0.8,", ",,")
    metrics = json.loads(audit("--estimates", quartet / "system", "--json")[1])["metrics"]
    assert metrics["COnPOff"]["overall"] is None
    assert metrics["COnP"]["groups"]["female"]["score"] == 1


def test_the_test_split_is_the_default_and_train_clips_are_pointed_out(audit, quartet):
    edit(quartet / "manifest.csv", "d,male,test", "d,male,train")
    for options, clips in (((), 1), (("--split", "all"), 2)):
        _, out, err = audit("--estimates", quartet / "system", "--json", *options)
        assert json.loads(out)["metrics"]["COn"]["groups"]["male"]["clips"] == clips
        assert ("The train split holds" in err) == (clips == 2)


def test_recordings_of_one_name_need_estimates_in_subfolders(audit, quartet):
    for folder, name, singer in (("ann", "a", "one"), ("cy", "c", "one")):
        (quartet / folder).mkdir()
        shutil.move(quartet / f"audio/{name}.wav", quartet / f"{folder}/{singer}.wav")
        edit(quartet / "manifest.csv", f"audio/{name}.wav", f"{folder}/{singer}.wav")
        (quartet / "system" / folder).mkdir()
        shutil.move(quartet / f"system/{name}.csv", quartet / f"system/{folder}/{singer}.csv")
    _, out, _ = audit("--estimates", quartet / "system", "--json")
    assert json.loads(out)["metrics"]["COnP"]["gap"] == pytest.approx(1 / 3)

    shutil.move(quartet / "system/cy/one.csv", quartet / "system")
    code, _, err = audit("--estimates", quartet / "system")
    assert code == 2
    assert "or to another recording of that name" in err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--split", "valid"), "has no 'valid' split"),
        (("--model", "fairtone-note"), "Did you mean 'fairtone-notes'?"),
        (("--model", "x", "--estimates", "y"), "not both"),
        (("--estimates", "nowhere"), "nowhere is not a folder"),
        (("--by", "gendre"), "has no 'gendre' column. Did you mean 'gender'?"),
    ],
)
def test_a_bad_option_gets_one_message(audit, options, message):
    code, out, err = audit(*options)
    assert (code, out, len(err.splitlines())) == (2, "", 1)
    assert message in err


@pytest.mark.parametrize("name", ["audio/c.wav", "notes/c.csv"])
def test_a_missing_or_damaged_file_gets_one_message(audit, quartet, name):
    for spoil in (lambda path: path.write_text("nonsense"), lambda path: path.unlink()):
        spoil(quartet / name)
        code, out, err = audit()
        assert (code, out, len(err.splitlines())) == (2, "", 1)
        assert name in err


def test_a_report_never_replaces_the_manifest(audit, quartet):
    before = (quartet / "manifest.csv").read_text()
    code, _, _ = audit("--estimates", quartet / "system", "--report", quartet / "manifest.csv")
    assert (code, (quartet / "manifest.csv").read_text()) == (2, before)


def test_synthetic_results_say_so_and_pitch_tracks_are_scored(fairtone_command):
    _, out, err = fairtone_command("audit", bundled("assets") / "demo", "--by", "gender", "--json")
    assert "demo (synthetic)" in err
    assert json.loads(out)["metrics"]["RPA"]["overall"] > 0.95


@pytest.mark.parametrize("flag", ["--csv", "--report"])
def test_outputs_replace_only_their_own_kind(audit, quartet, flag):
    estimates = ("--estimates", quartet / "system")
    for _ in range(2):
        assert audit(*estimates, flag, quartet / "out")[0] == 0
    before = (quartet / "system/a.csv").read_text()
    for target in ("system/a.csv", "system", "system/a.csv/out"):
        assert audit(*estimates, flag, quartet / target)[:2] == (2, "")
    assert (quartet / "system/a.csv").read_text() == before


@pytest.mark.parametrize("name", ["notes/a.csv", "system/a.csv"])
def test_notes_in_milliseconds_are_refused(audit, quartet, name):
    (quartet / name).write_text("onset_s,offset_s,pitch_midi\n300,800,57\n950,1500,60\n")
    code, _, err = audit("--estimates", quartet / "system")
    assert code == 2
    assert f"{name} goes on to 1,500.0 s, but its recording ends at 3.0 s" in err


def test_a_repeated_by_crosses_the_columns(audit, quartet):
    _, out, _ = audit("--by", "speaker", "--estimates", quartet / "system", "--json")
    assert "male, c" in json.loads(out)["metrics"]["COnP"]["groups"]


def test_systems_that_cannot_be_compared_still_get_their_report(audit, quartet):
    for name in "ab":
        edit(quartet / "manifest.csv", f"notes/{name}.csv", "")
    options = ("--against", quartet / "notes", "--report", quartet / "r.html")
    code, out, _ = audit("--estimates", quartet / "system", *options)
    assert (code, (quartet / "r.html").exists()) == (0, True)
    assert "do not share speakers in two groups" in " ".join(out.split())


def test_notes_files_cannot_be_scored_on_pitch_tracks(audit, quartet):
    edit(quartet / "manifest.csv", "audio,notes", "audio,f0")
    for path in (quartet / "notes").iterdir():
        path.write_text("time_s,f0_hz\n0,220\n1,220\n")
    code, _, err = audit("--estimates", quartet / "system")
    assert code == 2
    assert "none of these clips has a value for 'notes'" in err


def test_an_audit_does_not_replace_the_scores_that_are_its_manifest(fairtone_command, tmp_path):
    scores = shutil.copytree(bundled("assets") / "demo", tmp_path / "demo") / "scores.csv"
    manifest = pd.read_csv(scores.with_name("manifest.csv"))
    manifest.assign(audio_digest="", reference_digest="").to_csv(scores, index=False)
    before = scores.read_bytes()
    code, _, _ = fairtone_command("audit", scores, "--by", "gender", "--csv", scores)
    assert code == 2 and scores.read_bytes() == before
