"""``fairtone transcribe``."""

import numpy as np
import pytest

import fairtone
from fairtone.io.audio import encode_audio
from fairtone.io.notes.files import read_notes, read_pitch_track
from signals import TUNE, melody


@pytest.fixture
def take(tmp_path):
    (path := tmp_path / "take.1.wav").write_bytes(encode_audio(melody(TUNE, 3)))
    return path


@pytest.mark.parametrize(
    ("options", "name"),
    [((), "take.1.csv"), (("--format", "midi", "--pitch-bend"), "take.1.mid")],
)
def test_files_hold_what_the_python_call_returns(fairtone_command, take, tmp_path, options, name):
    for _ in range(2):  # The second run finds the same notes there.
        code, out, _ = fairtone_command("transcribe", take, "--out", tmp_path / "out", *options)
        assert (code, out) == (0, f"{tmp_path / 'out' / name}\n")
    expected = fairtone.transcribe(take).to_dataframe().drop(columns="confidence")
    written = read_notes(tmp_path / "out" / name).to_dataframe()
    np.testing.assert_allclose(written, expected, atol=1e-3)


def test_the_pitch_track_can_be_exported(fairtone_command, take, tmp_path):
    fairtone_command("transcribe", take, "--out", tmp_path, "--pitch-track")
    track = read_pitch_track(tmp_path / "take.1.f0.csv")
    np.testing.assert_allclose(track.at(np.array([0.1, 0.5, 2])), [np.nan, 57, 64], atol=0.15)


def test_a_bad_file_is_named_and_the_others_are_written(fairtone_command, take, tmp_path):
    (empty := tmp_path / "empty.wav").touch()
    code, _, err = fairtone_command("transcribe", empty, take, "--out", tmp_path / "out")
    assert code == 2
    assert err.splitlines() == [f"Error: {empty} is empty (0 bytes). Save or copy it again."]
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["take.1.csv"]


def test_two_recordings_never_share_a_file(fairtone_command, take, tmp_path):
    (twin := take.with_suffix(".mp3")).write_bytes(take.read_bytes())
    code, _, err = fairtone_command("transcribe", take, twin, "--out", tmp_path / "out")
    assert code == 2
    assert "would both be written" in err
    assert not (tmp_path / "out").exists()


def test_reference_notes_are_never_overwritten(fairtone_command, take, tmp_path):
    labels = "onset_s,offset_s,pitch_midi\n0.3,0.8,57\n"
    take.with_suffix(".csv").write_text(labels)
    code, _, err = fairtone_command("transcribe", take, "--out", tmp_path)
    assert (code, take.with_suffix(".csv").read_text()) == (2, labels)
    assert "--overwrite" in err


@pytest.mark.parametrize(
    ("options", "name"),
    [((), "take.1.csv"), ((), "take.1.f0.csv"), (("--format", "midi"), "take.1.mid")],
)
def test_a_corrected_file_is_replaced_only_on_request(
    fairtone_command, take, tmp_path, options, name
):
    (other := tmp_path / "other.wav").write_bytes(take.read_bytes())
    out = tmp_path / "out"
    command = ("transcribe", take, other, "--out", out, "--pitch-track", *options)
    assert fairtone_command(*command)[0] == 0
    written = {path.name: path.read_bytes() for path in out.iterdir()}
    for path in out.iterdir():
        path.unlink()
    corrected = written[name][:-3] + b"00\n" + b"0"
    (out / name).write_bytes(corrected)

    assert fairtone_command(*command)[0] == 2
    assert {path.name: path.read_bytes() for path in out.iterdir()} == written | {name: corrected}
    assert fairtone_command(*command, "--overwrite")[0] == 0
    assert {path.name: path.read_bytes() for path in out.iterdir()} == written


def test_notes_never_replace_another_recordings_pitch_track(fairtone_command, take, tmp_path):
    (twin := tmp_path / "take.1.f0.wav").write_bytes(take.read_bytes())
    options = ("--out", tmp_path / "out", "--pitch-track", "--overwrite")
    assert fairtone_command("transcribe", take, twin, *options)[0] == 2
    assert not (tmp_path / "out").exists()
