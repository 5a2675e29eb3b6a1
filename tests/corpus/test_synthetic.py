import librosa
import numpy as np
import pytest

from fairtone.corpus.library import demo_clips
from fairtone.corpus.synthetic.singers import VOICE_TYPES, Singer, compose
from fairtone.corpus.synthetic.voice import sing


@pytest.mark.parametrize("voice", VOICE_TYPES)
def test_the_labels_are_what_an_independent_tracker_hears(voice):
    rng, kind = np.random.default_rng(3), VOICE_TYPES[voice]
    sung = sing(compose(kind, "words", 6, rng), Singer(kind.formant_scale), 6, rng)
    low_hz, high_hz = librosa.midi_to_hz([kind.low_midi - 3, kind.high_midi + 3])
    f0_hz = librosa.yin(
        sung.audio.samples, fmin=low_hz, fmax=high_hz, sr=16_000, frame_length=800, hop_length=160
    )
    heard = librosa.hz_to_midi(f0_hz)
    assert np.nanmedian(np.abs(heard - sung.track.pitch_midi)) < 0.1
    for onset_s, offset_s, pitch_midi in sung.notes.to_dataframe().values:
        middle = np.median(heard[round(100 * onset_s) : round(100 * offset_s)])
        assert middle == pytest.approx(pitch_midi, abs=0.4)


def test_every_demo_recording_says_that_it_is_synthetic():
    assert list(demo_clips())[:2] == ["Synthetic baritone", "Synthetic soprano"]
    assert all("synthetic" in clip.name for clip in demo_clips().values())
