"""What a person is told of their corpus before a job starts."""

from types import SimpleNamespace

import pandas as pd
import pytest
import transformers

from fairtone.corpus import library
from fairtone.corpus.manifest import read_manifest
from fairtone.errors import InputError
from fairtone.io.folders import bundled
from fairtone.jobs.status import job_status
from fairtone.jobs.training import Request
from fairtone.report.training.briefing import brief
from job_helpers import stopped_job

DEMO = bundled("assets") / "demo"


@pytest.fixture
def corpus(tmp_path):
    """Write eight of the demo's clips, with these columns."""

    def write(name="mine", **columns):
        rows = pd.read_csv(DEMO / "manifest.csv")[["audio", "notes"]].head(8)
        (folder := tmp_path / name).mkdir()
        rows = rows.map(lambda path: DEMO / path).assign(**columns)
        rows.to_csv(folder / "manifest.csv", index=False)
        return str(folder)

    return write


def briefing_of(*corpora, settings=()):
    return brief(Request("quick", corpora, settings).plan())


def test_synthetic_singing_is_named_with_its_share(corpus):
    mine = corpus(split=["train"] * 6 + ["test"] * 2)
    found = briefing_of(mine)
    assert not found.warnings and found.summary == (
        "It learns from the train split of mine (33% of excerpts) and synthetic singing that it "
        "makes (67% of excerpts). It is scored on 2 test clips of mine."
    )
    assert "synthetic" not in briefing_of(mine, settings=["synthetic={}"]).summary


def test_synthetic_singing_never_silently_stands_in_for_a_corpus(corpus):
    held_out = corpus(split="test")
    with pytest.raises(InputError, match="synthetic singing alone"):
        briefing_of(held_out)
    meant = briefing_of(held_out, settings=['corpora.0.splits=["test"]'])
    assert meant.summary.startswith("It learns from synthetic singing that it makes.")
    beside = briefing_of(corpus("other", split="train"), held_out)
    assert beside.warnings == ["mine has no train split, so nothing is learned from it."]


def test_speakers_in_train_and_test_are_named_in_one_warning(corpus):
    leaky = corpus(split=["train", "test"] * 4, speaker=list("aabbccdd"))
    (warning,) = briefing_of(leaky).warnings
    assert "4 speakers are in several splits" in warning and "a, b, c, d." in warning


def test_a_new_model_s_rate_is_doubted_for_a_trained_one():
    start = ["network={}", "init=fairtone-notes"]
    (warning,) = briefing_of(settings=start).warnings
    assert "can undo what fairtone-notes has learned" in warning
    assert not briefing_of(settings=[*start, "learning_rate=0.001"]).warnings


def test_the_command_briefs_too(corpus, fairtone_command, monkeypatch):
    monkeypatch.setattr("fairtone.jobs.control.detach", lambda job, lock: lock.close())
    mine = corpus(split="train")
    *_, messages = fairtone_command("train", "quick", "--corpus", mine, "--detach")
    assert "67% of excerpts" in messages and "Warning: No valid or test split" in messages


def test_a_corpus_of_another_kind_names_a_recipe_that_suits_it(corpus):
    with pytest.raises(InputError, match="suit a speech recipe"):
        briefing_of(corpus(split="train", notes="", text="one"))
    with pytest.raises(InputError, match="suit a singing recipe"):
        Request("classifier", [str(DEMO)]).plan()


def test_a_corpus_s_name_in_the_app_leads_to_its_manifest(corpus):
    entry = library.add_manifest(corpus(split="train"), "My choir")
    with pytest.raises(InputError, match="was not found") as refusal:
        briefing_of("My choir")
    assert str(entry.manifest) in str(refusal.value)


def test_a_mistyped_setting_is_not_blamed_on_the_bundled_file():
    with pytest.raises(InputError, match=r"^quick, with your settings: There is no setting"):
        briefing_of(settings=["step=5"])


def test_a_column_with_one_value_is_not_the_first_grouping(corpus):
    mine = read_manifest(corpus(language="English", accent=list("abababab")))
    assert mine.groupings == ["accent", "language"]


def test_windows_shows_copied_jobs_and_refuses_new_ones_before_any_work(monkeypatch):
    job = stopped_job("quick")
    monkeypatch.setattr("fairtone.jobs.job.sys", SimpleNamespace(platform="win32"))
    monkeypatch.delattr("fairtone.jobs.job.fcntl")
    assert job_status(job).state == "interrupted"
    with pytest.raises(InputError, match="On Windows, run Fairtone in WSL"):
        Request("quick").plan()


def test_a_large_sweep_states_its_disk_before_it_starts(tmp_path):
    # Only the config of a large encoder is read.
    transformers.Wav2Vec2Config().save_pretrained(tmp_path)
    settings = [f'network={{encoder="ssl",model="{tmp_path}"}}', f"sweep.seed={list(range(20))}"]
    plan = Request("quick", (), ["network={}", *settings]).plan()
    # Each of the 20 models takes 0.38 GB, and a checkpoint up to eight times that.
    assert brief(plan).summary.endswith("It needs up to 11 GB of disk.")


@pytest.mark.parametrize(("held_out", "is_warned"), [("test", True), ("valid", False)])
def test_a_sweep_of_methods_needs_a_valid_split_to_choose_on(corpus, held_out, is_warned):
    mine = corpus(split=["train"] * 6 + [held_out] * 2, gender=["f", "m"] * 4)
    settings = ['sweep.method.name=["group_dro"]', 'method.by=["gender"]']
    assert bool(briefing_of(mine, settings=settings).warnings) == is_warned
