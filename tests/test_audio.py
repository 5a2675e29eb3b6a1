import io

import numpy as np
import pytest
import soundfile

from fairtone import Audio, InputError, load_audio
from fairtone.audio import resampled
from signals import encoded

FORMATS = {
    "wav": ("wav", "pcm_s16le", 44_100),
    "flac": ("flac", "flac", 96_000),
    "mp3": ("mp3", "libmp3lame", 44_100),
    "m4a": ("ipod", "aac", 44_100),
    "opus": ("ogg", "libopus", 48_000),
    "webm": ("webm", "libopus", 48_000),
}


def tone(rate_hz, duration_s=3.0):
    time_s = np.arange(round(duration_s * rate_hz)) / rate_hz
    return (0.4 * np.sin(2 * np.pi * 440 * time_s) * (time_s >= 0.5)).astype(np.float32)


def file_bytes(suffix):
    container, codec, rate_hz = FORMATS[suffix]
    return encoded(np.stack([tone(rate_hz)] * 2), container, codec, rate_hz)


def wav(samples, rate_hz, subtype="FLOAT"):
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate_hz, format="WAV", subtype=subtype)
    return buffer.getvalue()


def assert_is_the_tone(audio):
    assert (audio.sample_rate_hz, audio.samples.dtype) == (16_000, np.float32)
    assert audio.duration_s == pytest.approx(3.0, abs=0.03)
    spectrum = np.abs(np.fft.rfft(audio.samples[16_000:32_000])) / 8000
    assert spectrum.argmax() == 440
    assert spectrum.max() == pytest.approx(0.4, rel=0.1)
    assert np.argmax(np.abs(audio.samples) > 0.2) / 16_000 == pytest.approx(0.5, abs=0.005)


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_loads_alike_from_bytes_and_under_a_wrong_name(suffix, tmp_path):
    data = file_bytes(suffix)
    (path := tmp_path / "take: é.txt").write_bytes(data)
    assert_is_the_tone(load_audio(data))
    np.testing.assert_array_equal(load_audio(path).samples, load_audio(data).samples)


@pytest.mark.parametrize(
    ("rate_hz", "subtype"),
    [(8000, "PCM_U8"), (16_001, "PCM_16"), (22_050, "PCM_32"), (192_000, "PCM_24")],
)
def test_any_rate_and_depth(rate_hz, subtype):
    assert_is_the_tone(load_audio(wav(tone(rate_hz), rate_hz, subtype)))


@pytest.mark.parametrize("channels", [2, 3, 6, 10])
def test_channels_are_averaged(channels):
    samples = np.random.default_rng(0).uniform(-1, 1, (8000, channels)).astype(np.float32)
    mono = load_audio(wav(samples, 16_000)).samples
    np.testing.assert_allclose(mono, samples.mean(axis=1), atol=1e-6)


def test_a_wav_that_was_streamed_has_no_length_and_is_not_truncated():
    data = bytearray(wav(tone(16_000), 16_000, "PCM_16"))
    data[4:8] = data[40:44] = b"\xff" * 4
    assert_is_the_tone(load_audio(bytes(data)))


def test_tags_in_an_old_encoding_do_not_stop_a_file():
    data = file_bytes("wav")
    assert b"Lavf" in data
    assert_is_the_tone(load_audio(data.replace(b"Lavf", "José".encode("latin-1"))))


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_truncated_file_is_named(suffix):
    data = file_bytes(suffix)
    with pytest.raises(InputError, match=r"^cut .*truncated"):
        load_audio(data[: len(data) * 3 // 5], name="cut")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"onset_s,offset_s\n1,2\n", "is not audio"),
        (wav(np.zeros(0), 16_000), "no samples"),
        (wav(np.array([0, np.nan, 0] * 100), 16_000), "NaN"),
    ],
    ids=["empty", "text", "header only", "nan"],
)
def test_bad_files_name_their_cause(data, cause, tmp_path):
    (path := tmp_path / "take.wav").write_bytes(data)
    with pytest.raises(InputError, match=rf"take\.wav .*{cause}"):
        load_audio(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.wav cannot be read"):
        load_audio(tmp_path / "gone.wav")


def test_audio_built_by_a_program_is_resampled_or_refused():
    assert_is_the_tone(resampled(Audio(tone(44_100).astype(float), 44_100)))
    with pytest.raises(InputError, match="one channel"):
        resampled(Audio(np.zeros((2, 100)), 16_000))
