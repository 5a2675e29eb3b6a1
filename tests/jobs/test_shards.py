import json
import shutil

import pytest

from fairtone.corpus.manifest import read_manifest
from fairtone.io.folders import bundled
from fairtone.jobs.job import find_job
from job_helpers import ended

DEMO = bundled("assets") / "demo"
# It also notes each process that calls it.
MODEL = """
import os, pathlib
def notes(audio):
    with pathlib.Path(__file__).with_name("calls").open("a") as file:
        print(os.getpid(), file=file)
    return [[at / 4 + abs(float(audio.samples[9000])), at / 4 + 0.2, 48 + at] for at in range(12)]
"""
TOLD_MODEL = """
import pathlib
from fairtone.models.base import Model
class Told(Model):
    name, task = "told", "text"
    def __init__(self, language=None):
        self.language = language
    def with_language(self, language):
        return Told(language)
    def fingerprint(self):
        return f"told {self.language}"
    def predict(self, batch, attributes):
        with pathlib.Path(__file__).with_name("calls").open("a") as file:
            print(self.language, file=file)
        return [str(self.language)]
model = Told()
"""


def test_shards_give_the_result_of_one_process(fairtone_command, tmp_path):
    (tmp_path / "model.py").write_text(MODEL)
    audit = "audit", DEMO, "--by", "gender", "--model", f"{tmp_path / 'model.py'}:notes", "--json"
    audit += ("--task", "notes")
    code, job_id, _ = fairtone_command(*audit, "--shards", 3, "--detach")
    job = find_job(job_id.strip())
    assert (code, ended(job).state, len(job.runs)) == (0, "done", 3)
    calls = (tmp_path / "calls").read_text()
    code, merged, _ = fairtone_command(*audit, "--from-job", job.id)
    assert (code, (tmp_path / "calls").read_text()) == (0, calls), "nothing is computed again"
    assert json.loads(merged) == json.loads(fairtone_command(*audit)[1])
    assert json.loads(merged)["metrics"]["COn"]["gap"] > 0


def test_shards_tell_the_model_the_language(fairtone_command, tmp_path):
    (tmp_path / "model.py").write_text(TOLD_MODEL)
    rows = [f"{clip.audio},{at % 2},de" for at, clip in enumerate(read_manifest(DEMO).clips)]
    (tmp_path / "manifest.csv").write_text("\n".join(["audio,group,text", *rows]))
    audit = "audit", tmp_path, "--by", "group", "--model", f"{tmp_path / 'model.py'}:model"
    code, output, _ = fairtone_command(*audit, "--language", "de", "--shards", 1, "--json")
    assert (code, json.loads(output)["metrics"]["WER"]["overall"]) == (0, 0)
    assert (tmp_path / "calls").read_text().split() == ["de"] * len(rows)


@pytest.mark.parametrize(
    ("labels", "answer", "options"),
    [
        (["Cm7", "CM7"], "'Cm7'", ["--class-case", "keep"]),
        ([1, 5], "3.4", ["--metric", "sklearn.metrics.mean_absolute_error"]),
    ],
)
def test_shards_take_a_relative_path_and_the_options_for_scoring(
    fairtone_command, tmp_path, monkeypatch, labels, answer, options
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.py").write_text(f"{MODEL}def f(a):\n    return notes(a) and {answer}")
    rows = ["audio,group,label"]
    for at, clip in enumerate(read_manifest(DEMO).clips[:4]):
        rows.append(f"{shutil.copy(clip.audio, '.')},{at // 2},{labels[at % 2]}")
    (tmp_path / "manifest.csv").write_text("\n".join(rows))
    audit = "audit", ".", "--by", "group", "--model", "model.py:f", *options
    assert fairtone_command(*audit, "--shards", 1)[0] == 0
    assert len((tmp_path / "calls").read_text().split()) == 4


def test_the_gpu_check_refuses_to_pass_with_no_gpu_and_runs_on_the_cpu_if_told(
    fairtone_command, monkeypatch
):
    monkeypatch.setenv("FAIRTONE_DEVICE", "auto")
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr("fairtone.frontends.timing.ROUNDS", 1)
    assert "finds no CUDA GPU" in fairtone_command("check-gpu")[2]
    assert (
        "no 'cuda' device"
        in fairtone_command("audit", DEMO, "--by", "gender", "--device", "cuda")[2]
    )
    code, out, _ = fairtone_command("check-gpu", "--device", "cpu", "--json")
    found = json.loads(out)
    assert (code, found["problems"], len(found["forward_ms"])) == (0, [], 8)


def test_a_model_that_exits_or_asks_for_input_fails_its_job(fairtone_command, tmp_path):
    (model := tmp_path / "model.py").write_text(
        "import sys\ndef notes(audio):\n    sys.exit(len(sys.stdin.read()))\n"
    )
    audit = "audit", DEMO, "--by", "gender", "--model", f"{model}:notes", "--task", "notes"
    assert fairtone_command(*audit, "--shards", 1)[0] == 1
    (job,) = json.loads(fairtone_command("jobs", "list", "--json")[1])
    assert job["state"] == "failed" and "exit" in job["error"].lower()
