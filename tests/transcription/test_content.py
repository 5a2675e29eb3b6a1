"""The warnings that a recording holds speech, several singers or no singer."""

import numpy as np
import pytest

from fairtone.corpus.manifest import read_manifest
from fairtone.io.audio import Audio, encode_audio
from fairtone.models.folders import SOLO_MODEL
from fairtone.models.transcription.content import WINDOW_FRAMES, Content, content_of
from fairtone.models.transcription.transcriber import load_transcriber
from fairtone.training.scoring import evenly
from signals import RATE_HZ, TUNE, melody

ONE, SPEECH, SEVERAL, NONE = Content


@pytest.mark.parametrize(
    ("windows", "expected"),
    [
        ([NONE] * 60 + [ONE], ONE),
        ([NONE] * 60 + [SPEECH], SPEECH),
        ([ONE, ONE, SPEECH], ONE),
        ([ONE, SEVERAL, SEVERAL, SEVERAL, NONE], SEVERAL),
        ([NONE], NONE),
    ],
)
def test_a_recording_is_judged_by_the_parts_that_have_a_voice(windows, expected):
    logits = 12.0 * (np.array(list(Content))[:, None] == np.repeat(windows, WINDOW_FRAMES))
    assert content_of(logits) is expected


def test_a_model_without_the_classifier_and_a_silent_recording_get_no_verdict():
    assert load_transcriber(SOLO_MODEL).transcription(melody(TUNE, 3)).content is None
    assert load_transcriber().transcription(Audio(np.zeros(99), RATE_HZ)).content is None


def valid_clips(corpora, name, count=20):
    clips = read_manifest(corpora / name).split("valid").clips
    return [clips[place].load_audio() for place in evenly(len(clips), count)]


def mixed(voices, others):
    for voice, other in zip(voices, others, strict=True):
        under = np.resize(other.samples, len(voice.samples))
        yield Audio(voice.samples / voice.samples.std() + under / under.std(), RATE_HZ)


def test_how_often_the_verdict_is_right_on_real_recordings(corpora):
    singers, backing = (valid_clips(corpora, name) for name in ("mir1k", "mir1k_backing"))
    # Duets are the hardest, and the share of only 20 is uncertain by a tenth.
    everyone = valid_clips(corpora, "mir1k", 96)
    for truth, recordings, least_share in (
        (ONE, singers, 0.95),
        (ONE, valid_clips(corpora, "qbsh"), 0.9),
        (ONE, mixed(singers, backing[::-1]), 0.9),
        (SPEECH, valid_clips(corpora, "speechocean"), 0.85),
        (SEVERAL, mixed(everyone, everyone[48:] + everyone[:48]), 0.6),
        (NONE, backing, 0.9),
    ):
        verdicts = [load_transcriber().transcription(audio).content for audio in recordings]
        assert verdicts.count(truth) >= least_share * len(verdicts), (truth, verdicts)


def test_the_command_warns_of_speech_and_not_of_singing(corpora, fairtone_command, tmp_path):
    for name in "speechocean", "mir1k":
        samples = np.concatenate([audio.samples for audio in valid_clips(corpora, name)[:3]])
        (tmp_path / f"{name}.wav").write_bytes(encode_audio(Audio(samples, RATE_HZ)))
    code, _, err = fairtone_command("transcribe", *tmp_path.glob("*.wav"), "--out", tmp_path)
    [warning] = err.splitlines()
    assert code == 0
    assert "speechocean.wav: This sounds like speech." in warning
