"""Python warns of what the shell warns of."""

import numpy as np
import pytest

import fairtone
from fairtone.corpus.manifest import read_manifest
from fairtone.errors import InputWarning
from signals import RATE_HZ, TUNE, melody


def test_speech_gets_a_warning(corpora):
    clips = read_manifest(corpora / "speechocean").split("valid").clips[:3]
    samples = np.concatenate([fairtone.load_audio(clip.audio).samples for clip in clips])
    with pytest.warns(InputWarning, match="speech"):
        assert len(fairtone.transcribe(fairtone.Audio(samples, RATE_HZ)))


def test_a_pitch_outside_the_models_range_gets_a_warning():
    with pytest.warns(InputWarning) as warnings:
        fairtone.transcribe(melody([(0.52, 1.5, 100)], 2))
    assert any("near E7" in str(warning.message) for warning in warnings)


@pytest.mark.filterwarnings("error::fairtone.errors.InputWarning")
def test_singing_and_silence_get_none():
    assert len(fairtone.transcribe(melody(TUNE, 3))) == len(TUNE)
    assert len(fairtone.transcribe(fairtone.Audio(np.zeros(RATE_HZ, np.float32), RATE_HZ))) == 0
