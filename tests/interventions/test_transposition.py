import librosa
import numpy as np
import pytest

from fairtone.interventions.transposition import Transposition
from signals import RATE_HZ, melody


@pytest.mark.parametrize("semitones", [-12, -3, 6, 12])
@pytest.mark.parametrize("pitch_midi", [45, 69])
def test_pitch_moves_and_time_does_not(pitch_midi, semitones):
    onset_s = 0.3 + 1.013 * np.arange(10)
    sung = melody([(start, start + 0.6, pitch_midi) for start in onset_s], 10.5)
    moved = Transposition(semitones)(sung).samples
    assert len(moved) == len(sung.samples)
    for start in onset_s[[0, -1]]:
        held = moved[round((start + 0.1) * RATE_HZ) : round((start + 0.5) * RATE_HZ)]
        f0_hz = librosa.yin(held, fmin=45, fmax=1000, sr=RATE_HZ, center=False)
        assert librosa.hz_to_midi(f0_hz) == pytest.approx(pitch_midi + semitones, abs=0.1)
    loud_s = np.flatnonzero(np.abs(moved) > 0.1) / RATE_HZ
    error_s = loud_s[np.diff(loud_s, prepend=-1) > 0.2] - onset_s
    assert np.abs(error_s).max() < 0.02
    assert abs(error_s.mean()) < 0.006
