import mir_eval
import numpy as np
import pytest

from fairtone.io.notes import Notes
from fairtone.pitch import PitchTrack, midi_to_hz
from fairtone.report.notes import errors_finding
from fairtone.tasks.note_metrics import judge, note_scores, pitch_accuracy


def notes(*rows):
    return Notes(*np.array(rows, dtype=float).reshape(-1, 3).T)


def test_scores_of_a_long_clip_equal_mir_evals_in_one_piece():
    rng = np.random.default_rng(0)
    onset_s = 1 + np.cumsum(rng.uniform(0.03, 0.5, 1500))
    rows = np.column_stack([onset_s, onset_s + 0.4, rng.uniform(50, 52, 1500)])
    moved = (rows + rng.normal(0, (0.03, 0.05, 0.3), rows.shape))[rng.random(1500) < 0.9]
    moved = moved[moved[:, 0].argsort()]
    expected = mir_eval.transcription.evaluate(
        rows[:, :2], midi_to_hz(rows[:, 2]), moved[:, :2], midi_to_hz(moved[:, 2])
    )
    assert note_scores(notes(*rows), notes(*moved)) == pytest.approx(
        {
            "COnPOff": expected["F-measure"],
            "COnP": expected["F-measure_no_offset"],
            "COn": expected["Onset_F-measure"],
        }
    )


def test_each_kind_of_error_is_named():
    reference = notes((0, 1, 60), (1, 2, 62), (2, 3, 64), (3, 4, 65), (4, 5, 67))
    estimate = notes((0.04, 1.1, 60.4), (1, 1.5, 62), (2, 3, 52), (3.06, 4, 65), (4.2, 5, 67))
    verdicts = judge(reference, estimate)
    assert list(verdicts.estimate) == [
        "correct",
        "wrong offset",
        "wrong pitch",
        "early or late",
        "extra",
    ]
    assert list(verdicts.is_missed) == [False, False, False, False, True]
    assert note_scores(reference, estimate) == {"COnPOff": 0.2, "COnP": 0.4, "COn": 0.6}
    assert errors_finding(reference, estimate) == (
        "1 of 5 reference notes are wholly correct; 1 with a wrong offset, 1 with a wrong pitch, "
        "1 early or late, 1 missed, 1 extra."
    )


def test_what_cannot_be_scored_is_none_and_not_zero():
    assert note_scores(notes((0, np.nan, 60)), notes((0, 9, 60))) == {
        "COnPOff": None,
        "COnP": 1,
        "COn": 1,
    }
    assert set(note_scores(notes(), notes()).values()) == {None}
    assert set(note_scores(notes((0, 1, 60)), notes()).values()) == {0}


def test_pitch_accuracy_equals_mir_evals():
    rng, time_s = np.random.default_rng(0), np.arange(500) * 0.02
    sung = np.where(rng.random(500) < 0.7, 60.0, np.nan)
    heard = 60 + rng.normal(0, 0.4, 500)
    expected = mir_eval.melody.evaluate(
        time_s, np.nan_to_num(midi_to_hz(sung)), time_s, midi_to_hz(heard)
    )["Raw Pitch Accuracy"]
    assert pitch_accuracy(PitchTrack(time_s, sung), PitchTrack(time_s, heard)) == expected
