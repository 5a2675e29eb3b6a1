"""Pitch tracks as trackers and data sets really give them."""

import mir_eval
import numpy as np
import pandas as pd
import pytest

import fairtone
from signals import RATE_HZ, voice

TIME_S = np.arange(100) * 0.01


@pytest.fixture
def accuracy(tmp_path):
    """Audit a tracker that gives ``estimate`` on a tone whose pitch file holds ``reference``."""

    def audit(reference, estimate, tone_hz=110):
        path = tmp_path / "f0.csv"
        pd.DataFrame({"time_s": reference[0], "f0_hz": reference[1]}).to_csv(path, index=False)
        tone = voice(np.full(RATE_HZ, 69 + 12 * np.log2(tone_hz / 440)))
        audios = [fairtone.Audio(tone * gain, RATE_HZ) for gain in (1, 0.5)]
        corpus = pd.DataFrame({"audio": audios, "f0": path, "group": ["a", "b"]})
        return fairtone.audit(lambda audio: estimate, corpus, by="group").clips["RPA"].mean()

    return audit


def steady(frequency_hz, time_s=TIME_S):
    return time_s, np.full(len(time_s), float(frequency_hz))


@pytest.mark.filterwarnings("ignore:Non-uniform timescale")
@pytest.mark.parametrize("hop_s", [0.01, 0.0029, 0.0116, 0.032])
@pytest.mark.parametrize("start_hops", [0, 0.5])
def test_guesses_and_unvoiced_frames_score_as_in_mir_eval(accuracy, hop_s, start_hops):
    rng = np.random.default_rng(0)
    reference = TIME_S, 220.0 * np.append(1, rng.choice([1, 1, 1, 0, -1], 99))
    time_s = np.arange(start_hops * hop_s, 1.1, hop_s)
    signs = rng.choice([1, 1, 0, -1], len(time_s))
    estimate = time_s, signs * 220 * 2 ** (rng.normal(0, 0.4, len(time_s)) / 12)
    expected = mir_eval.melody.evaluate(*reference, *estimate)["Raw Pitch Accuracy"]
    assert accuracy(reference, estimate, 220) == pytest.approx(expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "kept", [np.r_[:20, 80:100], np.r_[1:41], np.r_[50:90], np.r_[:10, 11:31, 33:43]]
)
def test_frames_that_a_tracker_leaves_out_are_unvoiced(accuracy, kept, dtype):
    assert accuracy(steady(110), steady(110, TIME_S[kept].astype(dtype))) == pytest.approx(0.4)


def test_uneven_steps_are_not_taken_for_omitted_frames(accuracy):
    rounded_s = np.arange(0, 1, 64 / 44_100).round(3)
    assert accuracy(steady(110), steady(110, rounded_s)) == 1
    f0_hz = np.repeat([400.0, 100], [200, 50])
    each_period = np.cumsum(1 / f0_hz) - 1 / f0_hz, f0_hz
    assert accuracy((TIME_S, np.repeat([400, 100], 50)), each_period) == 1


def test_minus_one_in_a_reference_is_unvoiced(accuracy):
    assert accuracy((TIME_S, np.repeat([110, -1], 50)), steady(110, TIME_S[:50])) == 1


@pytest.mark.parametrize("pitch_midi", [45, 64, 86])
def test_midi_numbers_are_refused_by_their_unit(accuracy, pitch_midi):
    tone_hz = 440 * 2 ** ((pitch_midi - 69) / 12)
    with pytest.raises(fairtone.InputError, match=r"f0\.csv.*MIDI"):
        accuracy(steady(pitch_midi), steady(tone_hz), tone_hz)
    with pytest.raises(fairtone.InputError, match=r"model.*MIDI"):
        accuracy(steady(tone_hz), steady(pitch_midi), tone_hz)


@pytest.mark.parametrize("tone_hz", [49, 65, 98])
def test_a_deep_voice_is_not_taken_for_midi_numbers(accuracy, tone_hz):
    assert accuracy(steady(tone_hz), steady(tone_hz), tone_hz) == 1


@pytest.mark.parametrize("hop_s", [0.016, 0.0125, 256 / 22050, 0.023, 0.032])
def test_times_with_two_decimals_leave_no_frame_out(accuracy, hop_s):
    time_s = np.arange(0, 1.1, hop_s).round(2)
    assert accuracy(steady(110), steady(110, time_s)) == 1


def test_a_tracker_that_voices_no_frame_scores_nothing(accuracy):
    assert accuracy(steady(110), ([], [])) == 0
