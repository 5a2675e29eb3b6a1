"""Corpora as Kaldi, NeMo and Hugging Face keep them, and splitting one anew."""

import json

import numpy as np
import pytest
import soundfile

from fairtone.corpus.importers import import_corpus
from fairtone.corpus.manifest import read_manifest
from fairtone.corpus.splits import assign_splits


@pytest.fixture
def imported(tmp_path):
    def run(layout, files, source="set"):
        for name, text in files.items():
            (path := tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                soundfile.write(path, np.linspace(0, 0.9, 48_000), 16_000)
            else:
                path.write_text(text, encoding="utf-8")
        written = import_corpus(layout, tmp_path / source, tmp_path / "out")
        return read_manifest(written.manifest), " ".join(written.warnings)

    return run


def test_kaldi_segments_are_cut_and_commands_are_never_run(imported, tmp_path):
    files = {
        "wav/long one.wav": None,
        "data/dev/wav.scp": f"r1 wav/long one.wav\nr2 touch {tmp_path / 'ran'} |\n",
        "data/dev/segments": "u1 r1 0.5 1.5\nu2 r1 2 -1\nu3 r2 0 1\n",
        "data/dev/text": "u1 hello there\nu2\tñandú\n",
        "data/dev/utt2spk": "u1 s1\nu2 s2\n",
        "data/dev/spk2utt": "s1 u1\ns2 u2\n",
        "data/dev/spk2gender": "s1 f\ns2 m\n",
        "data/dev/spk2age": "s1 7\n",
    }
    corpus, warnings = imported("kaldi", files)
    assert corpus.rows[["split", "speaker", "text", "gender", "age"]].values.tolist() == [
        ["valid", "s1", "hello there", "female", "7"],
        ["valid", "s2", "ñandú", "male", ""],
    ]
    first, second = (clip.load_audio() for clip in corpus.clips)
    assert (first.duration_s, second.duration_s) == (1, 1)
    assert (first.samples[0], second.samples[0]) == pytest.approx((0.15, 0.6), abs=0.001)
    assert "gives a command" in warnings
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("source", ["set", "set/test_clean.json"])
def test_nemo_manifests(imported, source):
    lines = [
        {"audio_filepath": "a.wav", "duration": 3, "text": "one", "speaker": 7},
        {"audio_filepath": "b.wav", "offset": 1, "duration": 0.5, "text": "two", "speaker": 8},
        {"audio_filepath": "gone.wav", "duration": 1, "text": "three", "speaker": 8},
    ]
    files = {"a.wav": None, "b.wav": None, "test_clean.json": "\n".join(map(json.dumps, lines))}
    corpus, warnings = imported("nemo", files | {"config.json": "{}"}, source)
    cells = corpus.rows[["split", "speaker", "text"]].values.tolist()
    assert cells == [["test", "7", "one"], ["test", "8", "two"]]
    assert [clip.duration_s() for clip in corpus.clips] == [3, 0.5]
    assert "gone.wav" in warnings


def test_an_audio_folder_with_metadata(imported):
    files = {
        "train/clips/a.wav": None,
        "train/metadata.csv": "file_name,transcription,speaker_id\nclips/a.wav,one,s1\n",
        "validation/b.wav": None,
        "validation/metadata.jsonl": '{"file_name": "b.wav", "transcription": "two"}',
    }
    cells = imported("audiofolder", files)[0].rows[["split", "speaker", "text"]].values.tolist()
    assert cells == [["train", "s1", "one"], ["valid", "", "two"]]


def test_an_audio_folder_of_classes(imported):
    corpus, _ = imported("audiofolder", {"test/cat/a.wav": None, "train/dog/a.wav": None})
    assert corpus.rows[["split", "label"]].values.tolist() == [["test", "cat"], ["train", "dog"]]


def test_an_all_test_corpus_is_split_anew_on_request_and_by_bins(imported):
    rows = "".join(f"{age}.wav,s{age},{age}\n" for age in range(10, 40))
    files = {f"test/{age}.wav": None for age in range(10, 40)}
    corpus, _ = imported(
        "audiofolder", files | {"test/metadata.csv": f"file_name,speaker,age\n{rows}"}
    )
    assert set(assign_splits(corpus).names) == {"test"}
    names = assign_splits(corpus, ["Age:3"], anew=True).names
    decades = corpus.rows["age"].astype(int) // 10
    assert list(decades[names == "test"].value_counts()) == [2, 2, 2]
