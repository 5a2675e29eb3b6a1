"""Another system's notes files, scored with no recordings and with other tolerances."""

import io
import json
import shutil
import zipfile

import pandas as pd
import pytest

import fairtone
from fairtone.corpus.manifest import read_manifest
from fairtone.models.stored_outputs import uploaded_outputs


def groups_of(out, metric="COnP"):
    return {n: g["score"] for n, g in json.loads(out)["metrics"][metric]["groups"].items()}


@pytest.mark.parametrize("has_column", [True, False])
def test_no_recordings_are_needed(audit, quartet, has_column):
    shutil.rmtree(quartet / "audio")
    rows = pd.read_csv(manifest := quartet / "manifest.csv")
    rows.drop(columns=[] if has_column else ["audio"]).to_csv(manifest, index=False)
    (quartet / "system" / "d.csv").write_text("")
    code, out, _ = audit("--estimates", quartet / "system", "--json")
    assert (code, groups_of(out)) == (0, pytest.approx({"female": 1, "male": 1 / 3}))
    assert fairtone.audit(quartet / "system", manifest).metrics["COnP"].gap == pytest.approx(2 / 3)
    assert audit()[0] == 2


@pytest.mark.parametrize(
    ("change", "options"),
    [
        ({"onset_s": 0.08}, ["--onset-tolerance", "0.1"]),
        ({"pitch_midi": 0.8}, ["--pitch-tolerance", "100"]),
        ({"pitch_midi": -24}, ["--any-octave"]),
    ],
)
def test_tolerances_change_the_scores_and_are_stated(audit, quartet, change, options):
    for name in "ab":
        notes = pd.read_csv(path := quartet / "system" / f"{name}.csv")
        notes.add(pd.Series(change).reindex(notes.columns, fill_value=0)).to_csv(path, index=False)
    usual = ("--estimates", quartet / "system", "--json")
    assert groups_of(audit(*usual)[1])["female"] == 0
    _, out, messages = audit(*usual, *options)
    assert groups_of(out) == pytest.approx({"female": 1, "male": 2 / 3})
    assert not any(json.loads(out)["why"]["errors_per_note"]["female"].values())
    assert "not the usual settings" in messages


@pytest.mark.parametrize("options", ["--onset-tolerance 50", "--pitch-tolerance 0.5"])
def test_a_tolerance_in_another_unit_is_refused(audit, options):
    code, _, messages = audit(*options.split())
    assert (code, "tolerance is in" in messages) == (2, True)


def test_a_zip_keeps_apart_outputs_of_one_name(quartet):
    rows, packed = pd.read_csv(quartet / "manifest.csv"), io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in "abcd":
            (quartet / "audio" / name).mkdir()
            (quartet / f"audio/{name}.wav").rename(quartet / f"audio/{name}/tune.wav")
            archive.write(quartet / f"system/{name}.csv", f"my results/{name}/tune.csv")
    rows["audio"] = [f"audio/{name}/tune.wav" for name in "abcd"]
    rows.to_csv(quartet / "manifest.csv", index=False)
    corpus = read_manifest(quartet)
    outputs = uploaded_outputs("mine", [("notes.zip", packed.getvalue())], corpus)
    assert list(fairtone.audit(outputs, corpus).clips["COnP"]) == pytest.approx(
        [1, 1, 2 / 3, 2 / 3]
    )
