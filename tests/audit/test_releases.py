"""An audit as a release gate: its baseline, its kept work, and what its outputs give away."""

import errno
import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

import fairtone
from fairtone.errors import InputWarning

RATE_HZ = 16000
# The class is the tone's pitch. The old model cannot hear the quiet group's.
MODELS = """
import os
import sys
import numpy as np

def good(audio):
    with open("calls.txt", "a") as file:
        file.write("x")
    if os.path.getsize("calls.txt") == int(os.environ.get("STOP_AT", 0)):
        raise KeyboardInterrupt
    return "high" if np.abs(np.fft.rfft(audio.samples)).argmax() > 150 else "low"

def deaf(audio):
    answer = good(audio)
    return answer if audio.samples.std() > 0.02 else "low"

def constant(audio):
    return "low"

def leaves(audio):
    sys.exit(0)
"""


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    folder = tmp_path / "private home" / "tones"
    folder.mkdir(parents=True)
    monkeypatch.chdir(folder.parent)
    time_s, rows = np.arange(RATE_HZ // 2) / RATE_HZ, []
    for number in range(48):
        speaker, label = number // 4, ("low", "high")[number % 2]
        group = ("loud", "quiet")[speaker % 2]
        tone = np.sin(2 * np.pi * (200 + 200 * (number % 2) + number) * time_s)
        soundfile.write(
            folder / f"{number}.wav", tone * {"loud": 0.3, "quiet": 0.005}[group], RATE_HZ
        )
        rows.append((folder / f"{number}.wav", f"p{speaker}", group, label, "dysarthria"))
    columns = ["audio", "speaker_id", "group", "label", "diagnosis"]
    pd.DataFrame(rows, columns=columns).to_csv(folder / "manifest.csv", index=False)
    Path("models.py").write_text(MODELS)
    return folder


@pytest.fixture
def models():
    return runpy.run_path("models.py")


@pytest.fixture
def command(fairtone_command, corpus):
    def run(name, model, *more):
        return fairtone_command(name, corpus, "--by", "group", "--model", model, *more)

    return run


def calls():
    count = len(Path("calls.txt").read_text())
    Path("calls.txt").write_text("")
    return count


def test_a_change_runs_from_the_baseline_and_its_csv_repeats_it(corpus, models):
    result = fairtone.audit(models["good"], corpus, "group", against=models["deaf"], max_gap=0.05)
    [change] = result.to_dict()["comparisons"]
    assert change["systems"] == ["deaf", "good"] and result.has_passed
    assert (change["gap"]["change"], change["effect"]) == (-0.5, "lifts the worst")
    Path("both.csv").write_bytes(result.to_csv())
    again = fairtone.gaps("both.csv", "group", label="label", prediction="predicted")
    assert again.to_dict()["comparisons"] == [change]


def test_gates_in_the_shell(command):
    assert command("audit", "models.py:good", "--max-gap", "0.05")[0] == 0
    assert command("audit", "models.py:constant", "--max-gap", "0.05")[0] == 1
    assert command("audit", "models.py:deaf", "--worst-score", "0.8")[0] == 1
    worse = "models.py:deaf", "--against", "models.py:good"
    assert command("audit", *worse, "--max-gap", "0.9")[0] == 1
    assert command("audit", *worse, "--max-drop", "0.6")[0] == 0


def test_two_versions_of_one_file_can_be_compared(command):
    Path("old").mkdir()
    Path("old/models.py").write_text(MODELS + "good = constant")
    _, output, _ = command("audit", "models.py:good", "--against", "old/models.py:good", "--json")
    assert json.loads(output)["comparisons"][0]["overall"]["change"] == 0.5


def test_a_function_or_a_file_that_exits_never_passes(command):
    Path("script.py").write_text("raise SystemExit(0)")
    for model in "models.py:leaves", "script.py:model":
        assert command("audit", model, "--max-gap", "0.05")[0] == 2


def test_with_no_speakers_there_is_no_cause_and_no_repair(corpus, models):
    table = pd.read_csv(corpus / "manifest.csv").rename(columns={"speaker_id": "who"})
    with pytest.warns(InputWarning, match="--speaker"):
        result = fairtone.explain(models["deaf"], table, "group").to_dict()
    assert result["causes"] == [] and result["metrics"]["accuracy"]["gap"] == 0.5
    with pytest.raises(fairtone.InputError, match="--speaker"):
        fairtone.repair(models["deaf"], table, "group")
    causes = fairtone.explain(models["deaf"], table, "group", speaker="who").to_dict()["causes"]
    assert (causes[0]["name"], causes[0]["established"]) == ("level", True)


def test_kept_estimates_belong_to_one_file_its_content_and_the_corpus(
    command, fairtone_command, corpus, monkeypatch
):
    with monkeypatch.context() as stopping:
        stopping.setenv("STOP_AT", "31")
        assert command("audit", "models.py:good")[0] == 130
    calls()
    Path("other").mkdir()
    Path("other/models.py").write_text(MODELS)
    assert command("audit", "other/models.py:good", "--resume")[0] == 0 and calls() == 48
    pd.read_csv(corpus / "manifest.csv")[:8].to_csv("few.csv", index=False)
    fairtone_command("audit", "few.csv", "--by", "group", "--model", "models.py:good")
    assert calls() == 8
    Path("models.py").write_text(MODELS + "# changed")
    assert command("audit", "models.py:good", "--resume")[0] == 0 and calls() == 48
    Path("models.py").write_text(MODELS)
    assert command("audit", "models.py:good", "--resume")[0] == 0 and calls() == 18


def full_disk_at(name, monkeypatch):
    replace = Path.replace

    def fail(self, target):
        if Path(target).name == name:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", fail)


def test_a_failed_write_loses_neither_the_result_nor_the_estimates(command, monkeypatch):
    options = "--csv", "clips.csv", "--report", "audit.md", "--json"
    with monkeypatch.context() as disk:
        full_disk_at("clips.csv", disk)
        code, output, _ = command("audit", "models.py:deaf", *options)
    assert (code, json.loads(output)["metrics"]["accuracy"]["gap"], calls()) == (2, 0.5, 48)
    assert Path("audit.md").exists()
    assert command("audit", "models.py:deaf", *options, "--resume")[0] == 0 and calls() == 0
    assert len(pd.read_csv("clips.csv")) == 48


def test_a_repair_that_cannot_be_written_is_kept(command, monkeypatch, home, models):
    with monkeypatch.context() as disk:
        full_disk_at("fixed", disk)
        code, output, messages = command("repair", "models.py:deaf", "--out", "fixed", "--json")
    assert code == 2 and json.loads(output)["repair"]["repaired"]
    [kept] = (home / "repairs").iterdir()
    assert str(kept) in messages
    quiet_and_high = fairtone.load_audio("tones/5.wav")
    assert fairtone.load_repair(kept, models["deaf"])(quiet_and_high) == "high"
    calls()
    assert command("repair", "models.py:deaf", "--out", "fixed", "--resume")[0] == 0
    assert calls() == 0


@pytest.mark.parametrize("suffix", [".html", ".md", ".tex"])
def test_a_report_has_every_caveat_and_nothing_private(suffix, command, corpus, tmp_path):
    (corpus / "0.wav").write_text("no audio")
    rooms = tmp_path / "private home" / "rooms.csv"
    rooms.write_text("speaker_id,room\np0,attic\n")
    options = "--skip-unreadable", "--metadata", rooms, "--report", f"audit{suffix}"
    _, output, _ = command("audit", f"{Path.cwd()}/models.py:constant", *options, "--json")
    caveats = {caveat["code"]: caveat["text"] for caveat in json.loads(output)["caveats"]}
    report = Path(f"audit{suffix}").read_text()
    _, terminal, _ = command("audit", "models.py:constant", *options)
    assert {"unreadable", "at_chance"} <= set(caveats)
    for text in report, terminal:
        assert caveats["unreadable"] in text and "commonest reference" in " ".join(text.split())
    for secret in "dysarthria", "attic", "private home", tmp_path.name, "17.wav":
        assert secret not in report


def test_changed_copies_are_not_pooled_with_their_controls(fairtone_command, corpus, models):
    fairtone_command("corpus", "intervene", corpus, "--change", "level=-40", "--out", "quieter")
    result = fairtone.audit(models["deaf"], "quieter", "group")
    record = result.to_dict()
    assert record["metrics"]["accuracy"]["gap"] == 0.5
    gaps = {name: figures["gap"] for name, figures in record["conditions"].items()}
    assert gaps == {"original": 0.5, "level=-40": 0}
    [change] = record["changes"]
    assert (change["clips"], change["overall"]["change"]) == (48, -0.25)
    Path("clips.csv").write_bytes(result.to_csv())
    again = fairtone.gaps("clips.csv", "group", label="label", prediction="predicted").to_dict()
    assert (again["metrics"], again["changes"]) == (record["metrics"], record["changes"])


def test_the_picture_of_an_explanation_or_a_repair_is_its_own(corpus, models, monkeypatch):
    drawn = []
    monkeypatch.setattr(
        "fairtone.report.printing.figure_file", lambda figure, *_: drawn.append(figure) or b""
    )
    for function in fairtone.audit, fairtone.explain, fairtone.repair:
        result = function(models["deaf"], corpus, "group")
        result.report("figure.png")
        assert drawn[-1] == result.plot()
    assert len({figure.to_json() for figure in drawn}) == 3
    result.report("all.md")
    assert "Gap closed" in Path("all.md").read_text()


class Checkpoint:
    """Two of these differ in nothing that can be seen from outside."""

    def __init__(self, function):
        self.function = function

    def predict(self, audio):
        return self.function(audio)


def test_a_baseline_behind_the_same_wrapper_resumes_with_its_own_estimates(
    corpus, models, monkeypatch
):
    new, old = (Checkpoint(models[name]).predict for name in ("deaf", "good"))
    monkeypatch.setenv("STOP_AT", "60")
    with pytest.raises(KeyboardInterrupt):
        fairtone.audit(new, corpus, "group", against=old)
    result = fairtone.audit(new, corpus, "group", against=old, resume=True)
    overall = result.to_dict()["comparisons"][0]["overall"]
    assert (overall["before"], overall["after"], calls()) == (1, 0.75, 97)


def test_a_constant_recogniser_fails_from_its_audits_csv_too(corpus, models):
    table = pd.read_csv(corpus / "manifest.csv").rename(columns={"label": "text"})
    for name, is_good in ("good", True), ("constant", False):
        Path("clips.csv").write_bytes(fairtone.audit(models[name], table, "group").to_csv())
        assert fairtone.gaps("clips.csv", "group", "WER", max_gap=0.5).has_passed == is_good
