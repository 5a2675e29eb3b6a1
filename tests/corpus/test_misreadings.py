"""Files that could be read as something else give the right clips and labels, or are refused."""

import io
import json
import os
import shutil
from pathlib import Path

import av
import mido
import numpy as np
import pandas as pd
import pytest
import soundfile

import fairtone
from fairtone.corpus import library
from fairtone.corpus.cache import cache_folder, cached_corpus
from fairtone.corpus.importers import import_corpus
from fairtone.corpus.manifest import read_manifest
from fairtone.corpus.uploads import Upload, match_uploads
from fairtone.errors import InputError
from fairtone.io.notes.files import read_notes, read_pitch_track
from fairtone.io.tables import read_table
from shell import run

pytestmark = pytest.mark.filterwarnings("ignore::fairtone.errors.InputWarning")
HEADER = "onset_s,offset_s,pitch_midi\n"
NOTES = [[0.1, 0.5, 60], [0.6, 1.0, 62], [1.1, 1.6, 64]]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def record(*names):
    for number, name in enumerate(names):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(name, 0.3 * np.sin((0.1 + number / 1000) * np.arange(32000)), 16000)


def imported(layout, source, attributes=None):
    return read_manifest(import_corpus(layout, source, Path("out"), attributes).manifest).rows


def rows_of(source):
    return read_notes(source).to_dataframe().round(2).to_numpy().tolist()


def test_a_clip_is_not_scored_against_the_output_for_a_namesake_in_another_split():
    record("ann/1.wav", "bob/1.wav", "cy/2.wav")
    rows = ["ann/1.wav,test,f", "bob/1.wav,train,m", "cy/2.wav,test,m"]
    write("manifest.csv", "audio,split,gender,notes\n" + "".join(f"{r},n.csv\n" for r in rows))
    for name in "n", "out/bob/1", "out/cy/2", "flat/1", "flat/2":
        write(f"{name}.csv", HEADER + "0.1,0.5,60\n")
    assert fairtone.audit("out", ".").clips["COnP"].isna().tolist() == [True, False]
    write("out/ann/1.csv", HEADER + "1.1,1.5,60\n")
    assert fairtone.audit("out", ".").clips["COnP"].tolist() == [0, 1]
    assert fairtone.audit("flat", ".").clips["COnP"].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("other", "scores"), [("0.1,0.5,60\n0.6,,62\n", [0, 0.5]), ("0.1,,60\n", [np.nan, np.nan])]
)
def test_offsets_are_scored_in_every_clip_or_in_none(other, scores):
    record("a.wav", "b.wav")
    write("manifest.csv", "audio,gender,notes\na.wav,f,n.csv\nb.wav,m,n.csv\n")
    write("n.csv", HEADER + "0.1,0.5,60\n0.6,1,62\n")
    write("out/a.csv", "")
    write("out/b.csv", HEADER + other)
    np.testing.assert_equal(fairtone.audit("out", ".").clips["COnPOff"].tolist(), scores)
    table = pd.DataFrame({"onset_s": [0.1, 0.6], "duration_s": 0.4, "pitch_midi": [60, 62]})
    assert fairtone.audit(lambda audio: table, ".").metrics["COnPOff"].overall == 1


def test_a_pitch_track_in_milliseconds_is_refused():
    record("a.wav")
    write("manifest.csv", "audio,gender,f0\na.wav,f,a.csv\n")
    write("a.csv", "time_s,f0_hz\n" + "".join(f"{10 * n},220\n" for n in range(200)))
    with pytest.raises(InputError, match="recording ends"):
        fairtone.audit(lambda audio: ([0, 1], [220, 220]), ".")
    with pytest.raises(InputError, match="recording ends"):
        cached_corpus(read_manifest("."))


@pytest.mark.parametrize(
    ("folders", "splits"),
    [
        ({"all": "012", "train": "01", "test": "2"}, ["train", "train", "test"]),
        ({"tr_no_dev": "0", "piano_dev": "1", "eval1": "2"}, ["train", "valid", "test"]),
        ({"train": "01", "train_dev": "1", "test": "2"}, ["train", "valid", "test"]),
        ({"dev": "1", "train": "0", "train_dev": "01", "test": "2"}, ["train", "valid", "test"]),
        ({"dev": "1", "eval_all": "12", "test": "2", "train": "0"}, ["train", "valid", "test"]),
        ({"train_si284": "0", "test_dev93": "1", "test_eval92": "2"}, ["train", "valid", "test"]),
    ],
)
def test_kaldis_usual_folders_keep_what_they_hold_out(folders, splits):
    record("0.wav", "1.wav", "2.wav")
    for folder, ids in folders.items():
        write(f"data/{folder}/wav.scp", "".join(f"u{id} {id}.wav\n" for id in ids))
    assert imported("kaldi", "data").sort_values("id")["split"].tolist() == splits


def test_imported_splits_are_those_of_a_manifest():
    record("0.wav", "1.wav", "2.wav")
    names = ["dev-clean", "other", "train"]
    lines = (json.dumps({"audio_filepath": f"{n}.wav", "split": s}) for n, s in enumerate(names))
    write("all.json", "\n".join(lines))
    write("more.csv", "id,split\n2,Test\n")
    assert imported("nemo", "all.json", "more.csv")["split"].tolist() == ["valid", "", "test"]


def test_a_clip_gets_its_speakers_attributes_and_its_own():
    record("data/a.wav", "data/b.wav")
    write("data/metadata.csv", "file_name,speaker\na.wav,ann\nb.wav,ann\n")
    write("more.csv", "id,gender,quality\nann,female,good\na,,bad\n")
    rows = imported("audiofolder", "data", "more.csv")
    assert (rows["gender"].tolist(), rows["quality"].tolist()) == (["female"] * 2, ["bad", "good"])


def test_a_lists_notes_are_labels_or_remarks_and_never_lost():
    record("data/a.wav", "data/b.wav")
    write("data/a.csv", HEADER + "0.1,0.5,60\n")
    write("data/metadata.csv", "file_name,notes,f0\na.wav,a.csv,210\nb.wav,has a cold,105\n")
    rows = imported("audiofolder", "data")
    assert rows["listed_notes"].tolist() == ["", "has a cold"]
    assert rows["listed_f0"].tolist() == ["210", "105"]
    assert rows_of(Path("out", rows["notes"][0])) == [[0.1, 0.5, 60]]


def test_an_id_that_fits_two_recordings_is_refused():
    record("data/train/1.wav", "data/test/1.wav")
    write("more.csv", "id,gender\n1,female\n")
    with pytest.raises(InputError, match="fits both"):
        imported("audiofolder", "data", "more.csv")


def test_a_given_test_split_gains_no_clips():
    record(*(f"{n}.wav" for n in range(20)))
    rows = (f"{n}.wav,s{n},{'test' * (n < 2)}\n" for n in range(20))
    write("manifest.csv", "audio,speaker,split\n" + "".join(rows))
    run("corpus split . --out out")
    counts = read_manifest("out").rows["split"].value_counts().to_dict()
    assert counts == {"train": 16, "valid": 2, "test": 2}


@pytest.mark.parametrize("delimiter", [" ", ","])
def test_headers_that_numpy_and_pandas_write(delimiter):
    header = delimiter.join(["onset_s", "offset_s", "pitch_midi", "confidence"])
    np.savetxt("a.txt", np.c_[NOTES, [0.9] * 3], delimiter=delimiter, header=header)
    pd.DataFrame(NOTES).to_csv("b.csv", index=False)
    assert rows_of("a.txt") == rows_of("b.csv") == NOTES
    np.savetxt(
        "c.txt", [[0, 440], [1, 440]], delimiter=delimiter, header=f"time_s{delimiter}f0_hz"
    )
    assert read_pitch_track("c.txt").pitch_midi.tolist() == [69, 69]


def test_a_header_with_units_is_no_title():
    assert rows_of(b"Onset (s),Duration (s),Pitch (Hz)\n0.1,0.5,55\n") == [[0.1, 0.6, 33]]
    tops = ["Start Time,End Time,Pitch", "start time,end time,note number", "Pitch annotation,,"]
    for top in *tops, "# onset_s,offset_s,pitch":
        assert (
            rows_of(f"{top}\n{pd.DataFrame(NOTES).to_csv(index=False, header=False)}".encode())
            == NOTES
        )
    with pytest.raises(InputError, match="onset_s"):
        read_notes(b"Onset (ms),Offset (ms),Pitch (MIDI)\n100,500,60\n600,900,62\n")


def test_joined_tables_and_verses():
    joined = "\ufeffaudio,age\na,1\n\ufeffaudio,age\nb,2\n".encode()
    assert read_table(joined, ["audio"]).cells["audio"].tolist() == ["a", "b"]
    with pytest.raises(InputError, match="another order"):
        read_table(b"audio,age\na,1\nage,audio\n2,b\n", ["audio"])
    with pytest.raises(InputError, match="quote"):
        read_table(b'id,text\n1," hi\n2, bye\n3, end"\n4, x\n', ["id"])
    table = pd.DataFrame({"audio": ["a", "b"], "text": ["Row, row, row,\nyour boat, friend", "x"]})
    cells = read_table(table.to_csv(index=False).encode(), ["audio"]).cells
    assert cells["text"].tolist() == table["text"].tolist()


@pytest.mark.parametrize(
    ("events", "notes"),
    [
        ("-0 +0 +1 -2 +3 -4", [[1, 2], [3, 4]]),
        ("+0 +1 -2 +8 -9", [[0, np.nan], [1, 2], [8, 9]]),
        ("+0 +1 -2 -3 +4", [[0, 2], [1, 3], [4, np.nan]]),
        ("+0 +2 -3 -4", [[0, 3], [2, 4]]),
        ("-0 +0 -1 -2 +2 -3", [[0, 1], [2, 3]]),
    ],
)
def test_a_midi_note_with_no_end_does_not_move_the_others(events, notes):
    track, last_s = mido.MidiTrack(), 0
    for sign, time_s in events.split():
        kind, ticks = "note_on" if sign == "+" else "note_off", 960 * (int(time_s) - last_s)
        track.append(mido.Message(kind, note=60, time=ticks))
        last_s = int(time_s)
    mido.MidiFile(tracks=[track], ticks_per_beat=480).save("a.mid")
    np.testing.assert_equal([row[:2] for row in rows_of("a.mid")], notes)


@pytest.mark.parametrize("kind", ["RF64", "W64", "CAF", "VOC"])
def test_a_recording_in_a_rarer_format_that_was_cut_is_refused(kind):
    soundfile.write(file := io.BytesIO(), np.full(32000, 0.1), 16000, format=kind)
    assert fairtone.load_audio(file.getvalue()).duration_s == 2
    with pytest.raises(InputError, match="truncated"):
        fairtone.load_audio(file.getvalue()[:40000])


@pytest.mark.parametrize("rate_hz", [8000, 16000, 44100])
@pytest.mark.parametrize(("kind", "codec"), [("CAF", "ALAC_16"), ("OGG", "VORBIS")])
def test_a_recording_keeps_its_length_whatever_its_last_frame_holds(kind, codec, rate_hz):
    for duration_s in (0.5, 1, 2, 4):
        tone = 0.3 * np.sin(0.1 * np.arange(int(duration_s * rate_hz)))
        soundfile.write(file := io.BytesIO(), tone, rate_hz, codec, format=kind)
        assert fairtone.load_audio(file.getvalue()).duration_s == duration_s


@pytest.mark.parametrize("lengths", [(2400, 48000), (48000, 2400), (2400, 2400)])
def test_joined_ogg_files_keep_the_sound_of_each(lengths):
    joined = b""
    for length in lengths:
        soundfile.write(file := io.BytesIO(), np.full(length, 0.1), 16000, format="OGG")
        joined += file.getvalue()
    assert fairtone.load_audio(joined).duration_s == pytest.approx(sum(lengths) / 16000, abs=0.03)


def test_a_compressed_caf_file_that_was_cut_is_refused():
    with av.open("a.caf", "w") as container:
        stream = container.add_stream("adpcm_ima_qt", rate=16000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.full((1, 32000), 3000, np.int16), "s16", "mono")
        frame.sample_rate = 16000
        container.mux(stream.encode(frame) + stream.encode(None))
    assert fairtone.load_audio("a.caf").duration_s == 2
    with pytest.raises(InputError, match="truncated"):
        fairtone.load_audio(Path("a.caf").read_bytes()[:9000])


def test_integer_samples_in_a_file_of_floats_are_scaled_or_refused():
    soundfile.write("a.wav", np.full(1600, 8192.0), 16000, subtype="FLOAT")
    assert set(fairtone.load_audio("a.wav").samples) == {0.25}
    soundfile.write("a.wav", np.full(1600, 2e6), 16000, subtype="FLOAT")
    with pytest.raises(InputError, match="full scale"):
        fairtone.load_audio("a.wav")


def test_uploaded_tables_add_up_and_say_what_they_lack():
    record("a.wav", "b.wav", "c.wav")
    write("a.f0.csv", "time_s,f0_hz\n0,220\n0.01,220\n")
    write("g.csv", "audio,gender\na.wav,f\nb.wav,m\n")
    write("t.csv", "audio,text\na.wav,hi\nb_.wav,ho\n")
    matched = match_uploads(Upload(path.name, path.read_bytes()) for path in Path().glob("*.*"))
    assert matched.known.to_dict("list") == {"gender": ["f", "m", ""], "text": ["hi", "", ""]}
    assert "f0" in matched.clips[0]
    [problem] = matched.problems
    assert "c.wav" in problem and "b.wav" not in problem


def test_an_upload_is_kept_while_a_manifest_elsewhere_uses_its_files():
    record("up/a.wav")
    write("up/manifest.csv", "audio\na.wav\n")
    upload = library.add_zip(Path(shutil.make_archive("up", "zip", "up")).read_bytes(), "up")
    write("manifest.csv", f"audio\n{upload.open().clips[0].audio}\n")
    user = library.add_manifest("manifest.csv", "mine")
    with pytest.raises(InputError, match="mine"):
        library.remove_corpus(upload.name)
    assert user.open().clips[0].audio.exists()


@pytest.mark.parametrize("damage", [os.remove, lambda path: os.truncate(path, 80000)])
def test_a_damaged_cache_is_made_again(damage):
    record("a.wav", "b.wav")
    write("manifest.csv", "audio\na.wav\nb.wav\n")
    cached_corpus(corpus := read_manifest("."))
    for path in cache_folder().rglob("samples.bin"):
        damage(path)
    assert [len(example.samples) for example in cached_corpus(corpus).examples] == [32000] * 2
