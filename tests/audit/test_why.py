"""``fairtone audit`` beyond the gap: reasons, transposition, rivals and gates."""

import json
import shutil
from dataclasses import replace

import pandas as pd
import pytest

import fairtone
from fairtone.auditing.store import read_result, write_result
from fairtone.corpus.manifest import read_manifest
from fairtone.io.notes.files import read_notes
from fairtone.models.folders import DEFAULT_MODEL, find_model, write_training_record
from fairtone.models.functions import FunctionModel
from fairtone.report.audit.tables import overview_table


def test_errors_are_counted_by_kind_and_group(audit, quartet):
    why = json.loads(audit("--estimates", quartet / "system", "--json")[1])["why"]
    assert why["errors_per_note"]["male"]["octave"] == pytest.approx(1 / 3)
    assert why["errors_per_note"]["female"]["octave"] == 0
    assert why["errors_per_note"]["male"]["out of range"] is None
    assert why["at_equal_pitch"]["verdict"] == "no overlap"
    assert why["at_equal_pitch"]["gap"] == pytest.approx(1 / 3)


def test_notes_outside_a_models_range_are_counted(quartet):
    heard = read_notes(quartet / "notes/a.csv")
    audit = fairtone.audit(FunctionModel(lambda audio: heard, "narrow", (59, 64)), quartet)
    assert list(audit.details["errors"]["out of range"]) == [1] * 4


def test_a_transposed_corpus_exposes_a_system_that_fails_low_notes(fairtone_command, quartet):
    code, out, _ = fairtone_command("corpus", "transpose", quartet, "--out", quartet / "moved")
    assert code == 0
    for clip in read_manifest(out.strip()).clips:
        notes = read_notes(clip.notes)
        notes[notes.pitch_midi > 50].save(quartet / "heard" / clip.notes.name)
    options = ("--by", "gender", "--estimates", quartet / "heard", "--json")
    _, out, err = fairtone_command("audit", quartet / "moved", *options)
    curve = pd.DataFrame(json.loads(out)["why"]["transposition"]).query("group == 'male'")
    moved, back = (curve[curve["round_trip"] == kind] for kind in ("no", "yes"))
    assert list(moved["semitones"]) == [-12, -9, -6, -3, 0, 3, 6, 9, 12]
    assert list(moved["score"]) == pytest.approx([0.5, 0.8] + [1] * 7)
    assert list(back["score"]) == [1] * 4
    assert "changed copies" in err
    male = json.loads(out)["metrics"]["COnP"]["groups"]["male"]
    assert (male["score"], male["clips"]) == (1, 2)


def test_the_bundled_model_follows_a_tune_through_two_octaves(audit, quartet):
    code, out, _ = audit("--transpose", "--json", "--report", quartet / "report.html")
    points = pd.DataFrame(json.loads(out)["why"]["transposition"])
    assert (code, len(points)) == (0, 26)
    assert points.query("round_trip == 'no'")["score"].min() > 0.8
    assert points.query("round_trip == 'yes'")["score"].mean() > 0.8
    assert "<h2>Transposition test</h2>" in (quartet / "report.html").read_text()
    code, _, err = audit("--transpose", "--estimates", quartet / "system")
    assert code == 2
    assert "fairtone corpus transpose" in err


def test_systems_are_compared_and_their_clips_written(audit, quartet):
    options = ("--against", quartet / "notes", "--csv", quartet / "clips.csv", "--json")
    code, out, _ = audit("--estimates", quartet / "system", *options)
    assert (code, len(json.loads(out)["comparisons"])) == (0, 1)
    means = pd.read_csv(quartet / "clips.csv").groupby("audited_system")["COnP"].mean()
    assert means.to_dict() == pytest.approx({"notes": 1, "system": 5 / 6})
    assert audit("--csv", quartet / "notes/a.csv")[0] == 2


@pytest.mark.parametrize(
    ("gate", "code"),
    [(("--max-gap", 0.3), 1), (("--max-gap", 0.4), 0), (("--min-ratio", 0.8), 1)],
)
def test_gates(audit, quartet, gate, code):
    assert audit("--estimates", quartet / "system", *gate)[0] == code


def test_a_gate_fails_while_clips_have_no_estimate(audit, quartet):
    (quartet / "system/d.csv").unlink()
    assert audit("--estimates", quartet / "system", "--max-gap", 0.9)[0] == 1


def test_numbers_go_in_bins(audit, quartet):
    manifest = pd.read_csv(quartet / "manifest.csv").assign(Age=[20, 30, 50, 60])
    manifest.to_csv(quartet / "manifest.csv", index=False)
    _, out, _ = audit("--estimates", quartet / "system", "--json", by="age:2")
    found = json.loads(out)["metrics"]["COnP"]
    assert found["gap"] == pytest.approx(1 / 3)
    assert found["worst_group"].endswith("and over")


def test_a_model_knows_the_recordings_that_it_was_trained_on(quartet):
    model = shutil.copytree(find_model(DEFAULT_MODEL), quartet / "tuned")
    write_training_record(model, [quartet / "audio/a.wav"])
    audits = [fairtone.audit(name, quartet) for name in (DEFAULT_MODEL, model)]
    assert (
        "was trained on 4 of these 4 clips" in audits[1].caveats[0].text
    )  # They are one recording.
    row = overview_table(audits).set_index("Metric").loc["COnP"]
    assert (row[DEFAULT_MODEL], row["tuned"]) == ("U 100.0%, F +0.0 ★", "U 100.0%, F +0.0")


def test_a_stored_audit_opens_whole(quartet):
    audit = fairtone.audit(DEFAULT_MODEL, quartet)
    audit = replace(audit, clips=audit.clips.assign(speaker=["007", "7", "NA", ""]))
    write_result(quartet / "stored", audit)
    reread = read_result(quartet / "stored")
    assert list(reread.clips["speaker"]) == ["007", "7", "NA", ""]
    assert reread.regrouped(["gender"]).to_dict() == audit.to_dict()
