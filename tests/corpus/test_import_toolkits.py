"""Corpora as Kaldi, NeMo and Hugging Face keep them, and splitting one anew."""

import io
import json
import os

import numpy as np
import pandas as pd
import pytest
import soundfile

from fairtone.corpus.importers import import_corpus
from fairtone.corpus.manifest import read_manifest
from fairtone.corpus.splits import assign_splits
from fairtone.errors import InputError
from shell import run


def wav(samples):
    soundfile.write(buffer := io.BytesIO(), samples, 16_000, format="WAV")
    return buffer.getvalue()


@pytest.fixture
def imported(tmp_path):
    def run(layout, files, source="set"):
        for name, text in files.items():
            (path := tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                text = wav(np.linspace(0, 0.9, 48_000))
            path.write_bytes(text.encode() if isinstance(text, str) else text)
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


def test_kaldi_segments_take_their_channel(imported):
    files = {
        "call.wav": wav(np.tile([0.25, -0.5], (16_000, 1))),
        "wav.scp": "call call.wav\n",
        "segments": "ann call 0 1 0\nbob call 0 1 1\nboth call 0 0.5\n",
    }
    levels = [clip.load_audio().samples.mean() for clip in imported("kaldi", files)[0].clips]
    assert levels == pytest.approx([0.25, -0.5, -0.125], abs=0.001)


@pytest.mark.parametrize("segments", ["", "ann a 0 1\nbob b 0 1\ncy c 0 1\n"])
@pytest.mark.parametrize("sides", ["AB", "12"])
def test_kaldi_recordings_take_their_side_of_a_call(imported, segments, sides):
    files = {
        "call.wav": wav(np.tile([0.25, -0.5], (16_000, 1))),
        "one-side.wav": wav(np.full(16_000, 0.75)),
        "wav.scp": "a call.wav\nb call.wav\nc one-side.wav\n",
        "reco2file_and_channel": "a call {0}\nb call {1}\nc other {1}\n".format(*sides),
        "segments": segments,
    }
    levels = [clip.load_audio().samples.mean() for clip in imported("kaldi", files)[0].clips]
    assert levels == pytest.approx([0.25, -0.5, 0.75], abs=0.001)


@pytest.mark.parametrize("channel", ["1", "A", "-1"])
def test_a_kaldi_channel_that_is_not_there_is_refused(imported, channel):
    with pytest.raises(InputError, match="channel"):
        imported("kaldi", {"a.wav": None, "wav.scp": "a a.wav", "segments": f"u a 0 1 {channel}"})


@pytest.mark.parametrize("mark", "\u2028\u2029\x85\x0c")
def test_kaldi_lines_end_only_at_line_feeds(imported, mark):
    files = {"a.wav": None, "wav.scp": "a a.wav\r\n", "text": f"a good{mark}morning all\r\n"}
    assert imported("kaldi", files)[0].rows["text"].tolist() == ["good morning all"]


def test_kaldi_utterances_that_are_their_own_speakers_have_none(imported):
    files = {"a.wav": None, "b.wav": None, "wav.scp": "a a.wav\nb b.wav", "text": "a x\nlost y"}
    corpus, warnings = imported("kaldi", files | {"utt2spk": "a a\nb b", "spk2gender": "a f\nb m"})
    assert "speaker" not in corpus.rows
    assert corpus.rows["gender"].tolist() == ["female", "male"]
    assert "left out (1 clip): lost" in warnings


def test_a_kaldi_archive_is_unpacked(imported):
    first, second = wav(np.full(8000, 0.25)), wav(np.full(4000, 0.5))
    files = {
        "wav.ark": b"a " + first + b"b " + second + b"c \0BFM ",
        "wav.scp": f"a wav.ark:2\nb wav.ark:{len(first) + 4}\nc wav.ark:{len(first + second) + 6}",
    }
    corpus, warnings = imported("kaldi", files)
    sounds = [clip.load_audio() for clip in corpus.clips]
    assert [(audio.duration_s, audio.samples[0]) for audio in sounds] == [(0.5, 0.25), (0.25, 0.5)]
    assert "archive holds no WAV, so these are left out (1 clip): c" in warnings


@pytest.mark.parametrize(
    ("keys", "duration_s", "is_copied"),
    [
        ({"duration": 1}, 1, True),
        ({"duration": 2.96}, 3, False),
        ({"duration": 0}, 3, False),
        ({"duration": 0, "offset": 1}, 2, True),
        ({"duration": None, "offset": 2.5}, 0.5, True),
        ({"duration": 1, "offset": None}, 1, True),
    ],
)
def test_a_nemo_clip_lasts_its_duration(imported, keys, duration_s, is_copied):
    line = json.dumps({"audio_filepath": "a.wav"} | keys)
    (clip,) = imported("nemo", {"a.wav": None, "m.json": line})[0].clips
    assert (clip.duration_s(), clip.audio.name != "a.wav") == (duration_s, is_copied)


def test_nemo_transcripts_may_be_in_files(imported):
    lines = [
        {"audio_filepath": "a.wav", "text_filepath": "a.txt"},
        {"audio_filename": "b.wav", "normalized_text": "two"},
        {"audio_filepath": "c.wav", "text_filepath": "gone.txt"},
    ]
    files = dict.fromkeys(["a.wav", "b.wav", "c.wav"]) | {"a.txt": "one\nmore\n"}
    corpus, warnings = imported("nemo", files | {"m.json": "\n".join(map(json.dumps, lines))})
    assert corpus.rows["text"].tolist() == ["one more", "two", ""]
    assert "gone.txt" in warnings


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


@pytest.mark.parametrize(
    "expected",
    [
        {"dog": ["", "dog"], "train": ["", "train"], "rain": ["", "rain"]},
        {"train": ["", "train"], "train_station": ["", "train_station"]},
        {"test/train": ["test", "train"], "train/test_tone": ["train", "test_tone"]},
        {"test/train_station": ["test", "train_station"], "test/park": ["test", "park"]},
        {"data/dev_clean/train": ["valid", "train"], "data/train_100/dog": ["train", "dog"]},
        {"train": ["train", ""], "test": ["test", ""]},
        {"test": ["test", ""]},
    ],
)
def test_a_class_may_be_called_as_a_split_is(imported, expected):
    corpus, _ = imported("audiofolder", {f"{folder}/a.wav": None for folder in expected})
    rows = corpus.rows.reindex(columns=["split", "label"], fill_value="").values.tolist()
    assert rows == [expected[folder] for folder in sorted(expected)]


@pytest.mark.parametrize("layout", ["audiofolder", "folders"])
def test_every_file_of_a_class_is_imported_or_named(imported, tmp_path, layout):
    files = {f"dog/{number}.xyz": "?" for number in range(7)}
    for suffix, file_format in {"sph": "NIST", "caf": "CAF", "w64": "W64"}.items():
        soundfile.write(buffer := io.BytesIO(), np.full(8000, 0.5), 16_000, format=file_format)
        files[f"dog/a.{suffix}"] = buffer.getvalue()
    corpus, warnings = imported(layout, files | {os.fsdecode(b"dog/caf\xe9.wav"): None})
    assert [clip.duration_s() for clip in corpus.clips] == [0.5] * 3
    assert "(7 files)" in warnings
    remarks = (tmp_path / "out" / "remarks.csv").read_text()
    assert all(name in remarks for name in ["caf\\xe9", *(f"{n}.xyz" for n in range(7))])


def test_a_recording_that_no_list_names_is_named(imported):
    files = {"a.wav": None, "b.wav": None, "metadata.csv": "file_name,label\na.wav,dog\n"}
    assert "(1 clip): b.wav" in imported("audiofolder", files)[1]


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


def test_attributes_go_to_speakers_although_clips_have_the_same_numbers(choir, tmp_path):
    source = tmp_path / "source"
    rows = ["file_name,speaker_id"]
    for speaker, folder in enumerate(("ann", "bob"), start=1):
        (source / folder).mkdir(parents=True)
        for name in f"{folder}/001.wav", f"{folder}/002.wav":
            (source / name).write_bytes((choir / "dee.wav").read_bytes())
            rows.append(f"{name},{speaker}")
    (source / "metadata.csv").write_text("\n".join(rows))
    (attributes := tmp_path / "genders.csv").write_text("id,gender\n1,female\n2,male\n")
    run(f"corpus import audiofolder {source} --out {tmp_path}/out --attributes {attributes}")
    genders = pd.read_csv(tmp_path / "out" / "manifest.csv")["gender"]
    assert genders.tolist() == ["female", "female", "male", "male"]
