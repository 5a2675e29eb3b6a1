"""Model-labelled notes: what a pitch track corrects, and what the new manifest keeps."""

import shutil

import numpy as np
import pytest

from fairtone.corpus.manifest import read_manifest
from fairtone.corpus.statistics import pitch_histogram
from fairtone.io.folders import bundled
from fairtone.io.notes import Notes
from fairtone.io.notes.files import read_notes
from fairtone.models.folders import DEFAULT_MODEL, find_model, write_training_record
from fairtone.models.transcription.labelling import follow_track
from fairtone.pitch import PitchTrack

TIME_S = np.arange(0, 3, 0.02)


def followed(heard, *sung, wobble=0):
    pitch_midi = np.full(len(TIME_S), np.nan)
    for start_s, end_s, pitch in sung:
        pitch_midi[(start_s <= TIME_S) & (end_s > TIME_S)] = pitch
    notes = Notes(*np.array(heard, dtype=float).reshape(-1, 3).T)
    return follow_track(notes, PitchTrack(TIME_S, pitch_midi + wobble), 3).to_dataframe().values


@pytest.mark.parametrize(
    ("heard", "sung", "expected"),
    [
        pytest.param([(0.45, 1.5, 72)], [(0.5, 1, 60.3)], [(0.45, 1, 60.3)], id="pitch and end"),
        pytest.param([(0, 1, 60), (2, 3, 60)], [(0, 1, 60)], [(0, 1, 60)], id="unvoiced"),
        pytest.param([], [(1, 2, 55), (2.5, 2.56, 50)], [(1, 2, 55)], id="missed"),
        pytest.param(
            [(0, 1.5, 60)],
            [(0, 0.5, 60), (0.5, 1, 62), (1, 1.5, 61)],
            [(0, 0.5, 60), (0.5, 1, 62), (1, 1.5, 61)],
            id="legato",
        ),
        pytest.param(
            [(0, 1, 60), (1, 2, 60)], [(0, 2, 60)], [(0, 1, 60), (1, 2, 60)], id="repeated"
        ),
    ],
)
def test_the_track_corrects_the_model(heard, sung, expected):
    np.testing.assert_allclose(followed(heard, *sung), expected, atol=0.025)


def test_vibrato_does_not_divide_a_note():
    notes = followed([(0, 2, 60)], (0, 2, 60), wobble=np.sin(2 * np.pi * 5 * TIME_S))
    np.testing.assert_allclose(notes, [(0, 2, 60)], atol=0.1)


@pytest.fixture
def singers(tmp_path):
    """The demo's singers: with a track, with notes, with neither, and one in test."""
    demo = read_manifest(bundled("assets") / "demo").clips
    (tmp_path / "singers.csv").write_text(
        "audio,split,speaker,notes,f0,gender\n"
        f"{demo[0].audio},train,a,,{demo[0].f0},male\n"
        f"{demo[1].audio},train,b,{demo[1].notes},,male\n"
        f"{demo[2].audio},train,c,,,female\n"
        f"{demo[3].audio},test,d,,,female\n"
    )
    return tmp_path / "singers.csv", demo


def test_only_clips_without_notes_are_labelled_and_marked(singers, tmp_path, fairtone_command):
    manifest, demo = singers
    arguments = "--out", tmp_path / "out", "--split", "train"
    code, out, messages = fairtone_command("corpus", "label", manifest, *arguments)
    assert (code, messages) == (0, "Wrote model-labelled notes for 2 clips.\n")
    made, given = read_manifest(out.strip()), read_manifest(manifest)
    assert [clip.is_model_labelled for clip in made.clips] == [True, False, True, False]
    assert made.rows["notes_by"][2] == f"model-labelled by {DEFAULT_MODEL}"
    assert (made.clips[1].notes, made.clips[3].notes) == (demo[1].notes, None)
    assert made.attributes == ["gender"]
    kept = ["audio", "split", "speaker", "f0", "gender"]
    assert made.rows[kept].equals(given.rows[kept])
    found, true = (np.median(read_notes(c.notes).pitch_midi) for c in (made.clips[0], demo[0]))
    assert found == pytest.approx(true, abs=1)
    assert pitch_histogram(made, "gender").model_labelled_clips == 1


def test_a_labeller_that_trained_on_test_clips_is_named(singers, tmp_path, fairtone_command):
    manifest, demo = singers
    model = shutil.copytree(find_model(DEFAULT_MODEL), tmp_path / "leaky")
    write_training_record(model, [demo[0].audio, demo[3].audio])
    arguments = "--out", tmp_path / "out", "--model", model, "--split", "test"
    code, _, messages = fairtone_command("corpus", "label", manifest, *arguments)
    assert code == 0
    assert "leaky was trained on 1 clip of this corpus's valid and test splits" in messages


def test_a_corpus_that_has_notes_is_refused(tmp_path, fairtone_command):
    demo = bundled("assets") / "demo"
    code, _, messages = fairtone_command("corpus", "label", demo, "--out", tmp_path / "out")
    assert (code, "already have notes" in messages) == (2, True)
    assert not (tmp_path / "out").exists()
