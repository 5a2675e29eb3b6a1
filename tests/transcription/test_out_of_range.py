import numpy as np
import pytest

from fairtone import Audio, load_audio
from fairtone.corpus.manifest import read_manifest
from fairtone.interventions.pitch import Pitch
from fairtone.io.audio import encode_audio
from fairtone.models.transcription.configs import HarmonicConfig, SslConfig
from fairtone.models.transcription.doubts import range_warning
from fairtone.models.transcription.out_of_range import out_of_range
from signals import RATE_HZ, melody, voice


@pytest.mark.parametrize("pitch_midi", [24, 29, 97, 100, 107])
def test_a_pitch_outside_the_range_is_found_where_it_is(pitch_midi):
    # It crosses 16.4 s, where one piece of the analysis ends.
    sung = melody([(0.3, 1, 60)], 16).samples, voice(np.full(RATE_HZ, pitch_midi)), np.zeros(9000)
    [found] = out_of_range(Audio(np.concatenate(sung), RATE_HZ), HarmonicConfig())
    assert (found.start_s, found.end_s) == pytest.approx((16, 17), abs=0.1)
    assert found.pitch_midi == pytest.approx(pitch_midi, abs=0.2)


@pytest.mark.parametrize("pitch_midi", [30, 40, 72, 84, 96])
@pytest.mark.parametrize("first_harmonic", [1, 2])
def test_a_pitch_inside_it_is_not(pitch_midi, first_harmonic):
    sung = melody([(0.3, 1.3, pitch_midi)], 2, vibrato_cents=30, first_harmonic=first_harmonic)
    assert not range_warning(sung, HarmonicConfig())


@pytest.mark.parametrize("sample_count", [0, 1, 1024, 40_000])
def test_nor_are_silence_and_noise(sample_count):
    noise = np.random.default_rng(0).normal(size=sample_count)
    for samples in (0 * noise, noise, noise.cumsum()):
        assert not out_of_range(Audio(samples, RATE_HZ), HarmonicConfig())


def test_nor_is_the_period_that_a_chords_notes_have_in_common():
    # A major triad on C3 repeats at about C1.
    chord = sum(voice(np.full(RATE_HZ, pitch_midi)) for pitch_midi in (48, 51.86, 55.02))
    assert not out_of_range(Audio(chord, RATE_HZ), HarmonicConfig())


def test_the_warning_follows_the_models_own_range():
    soprano = melody([(0.52, 1, 86), (1.5, 2, 72), (2.5, 3, 88)], 4)
    assert not range_warning(soprano, HarmonicConfig())
    assert range_warning(soprano, SslConfig()) == (
        "The pitch leaves the model's range of C2 to B5 from 0.5 to 1.0 s (near D6), and in 1 "
        "more place. If that is the voice, its notes there may be missing or in another octave."
    )


def test_the_command_warns_and_still_writes(fairtone_command, tmp_path):
    (path := tmp_path / "whistle.wav").write_bytes(encode_audio(melody([(0.52, 1.5, 100)], 2)))
    code, out, err = fairtone_command("transcribe", path, "--out", tmp_path)
    assert (code, out) == (0, f"{tmp_path / 'whistle.csv'}\n")
    assert f"{path}: The pitch leaves the model's range of F♯1 to C7 from 0.5 to 1.5 s" in err


def test_real_singing_raises_no_false_alarm(corpora):
    for clip in read_manifest(corpora / "ssvd").split("valid").clips:
        assert not out_of_range(load_audio(clip.audio), HarmonicConfig()), clip.name


def test_accompaniment_seldom_raises_one(corpora):
    backing, alarms = read_manifest(corpora / "mir1k_backing").split("valid"), []
    for clip, voice_path in zip(backing.clips, backing.rows["voice"], strict=True):
        sung = load_audio(corpora / "mir1k_backing" / voice_path).samples
        played = np.resize(clip.load_audio().samples, len(sung))
        mix = Audio(sung / sung.std() + played / played.std(), RATE_HZ)
        alarms.append(bool(out_of_range(mix, HarmonicConfig())))
    assert np.mean(alarms) < 0.05


def test_real_voices_that_are_lowered_below_the_range_are_found(corpora):
    singers = read_manifest(corpora / "qbsh").split("valid")
    low_voices = singers.subset((singers.rows["register"] == "low").to_numpy())
    for clip in low_voices.clips[::6]:
        lowered = Pitch(-18)(clip.load_audio())
        assert out_of_range(lowered, SslConfig()), clip.name
