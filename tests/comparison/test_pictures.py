"""What is drawn stands at its true time and frequency, and stays small."""

import base64
import io

import numpy as np
import pytest
from PIL import Image

from fairtone.frontends import LABELS
from fairtone.io.audio import Audio
from fairtone.pitch import PitchTrack
from fairtone.report.frontends import shape_parts, spectrogram_figure
from fairtone.studies.frontends.banks import Band
from fairtone.studies.frontends.spectrograms import Excerpt, spectrogram, track_within
from fairtone.studies.frontends.voices import Voice

RATE_HZ = 16_000
UNSUNG = PitchTrack(np.zeros(0), np.zeros(0))


def noise(duration_s):
    samples = np.random.default_rng(0).random(round(duration_s * RATE_HZ), dtype=np.float32)
    return Audio(samples - 0.5, RATE_HZ)


def drawn(banks, audio, window_s, track=UNSUNG, columns=1):
    spectrograms = {bank.name: spectrogram(bank, audio, window_s) for bank in banks}
    excerpt = Excerpt(window_s, spectrograms, track_within(track, window_s))
    voice = Voice.of("a", audio, track)
    return spectrogram_figure(banks, [voice] * columns, [excerpt] * columns)


@pytest.mark.parametrize("name", ["mel", "erb", "bark", "cqt", "sincnet"])
@pytest.mark.parametrize("window_s", [(0, 25), (19, 23)])
def test_a_tone_is_painted_at_its_time_and_frequency(banks, name, window_s):
    center_hz = banks[name].center_hz
    tone_hz = center_hz[np.searchsorted(center_hz, 400)]
    time_s = np.arange(25 * RATE_HZ) / RATE_HZ
    tone = np.sin(2 * np.pi * tone_hz * time_s) * ((time_s > 20) & (time_s < 21))
    [image] = drawn([banks[name]], Audio(tone.astype(np.float32), RATE_HZ), window_s).layout.images

    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(image["source"].split(",")[1]))))
    rows, columns = np.nonzero(pixels == pixels.max())
    found_hz = 10 ** (image["y"] - image["sizey"] * (rows.mean() + 0.5) / pixels.shape[0])
    found_s = image["x"] + image["sizex"] * (columns.mean() + 0.5) / pixels.shape[1]
    assert found_hz == pytest.approx(tone_hz, rel=0.02)
    assert found_s == pytest.approx(20.5, abs=0.02)


@pytest.mark.parametrize("name", ["cqt", "mel_pcen"])
def test_a_window_hears_what_comes_before_it(banks, name):
    audio = noise(9)
    audio.samples[5 * RATE_HZ :] *= 0.1
    whole = spectrogram(banks[name], audio, (0, 9)).levels[:, 500:]
    part = spectrogram(banks[name], audio, (5, 9)).levels
    # The two have their own colour scales, so only their patterns can agree.
    unclipped = (whole > 0) & (part < part.max())
    assert np.corrcoef(whole[unclipped], part[unclipped])[0, 1] > 0.99


@pytest.mark.parametrize("name", LABELS)
@pytest.mark.parametrize("samples", [1, 800])
def test_silence_of_any_length_is_dark(banks, name, samples):
    silence = Audio(np.zeros(samples, dtype=np.float32), RATE_HZ)
    levels = spectrogram(banks[name], silence, (0, silence.duration_s)).levels
    assert levels.size
    assert not levels.any()


def test_ten_minutes_through_every_bank_make_a_small_figure(banks):
    audio, window_s = noise(600), (0, 600)
    time_s = np.arange(0, 600, 0.02)
    track = PitchTrack(time_s, 60 + 10 * np.sin(time_s))
    figure = drawn(list(banks.values()), audio, window_s, track, columns=2)
    assert len(figure.to_json()) < 5e6
    assert all(image.x + image.sizex >= 600 for image in figure.layout.images)
    assert figure.data[-1].x[-1] > 599


def test_no_colour_is_one_of_streamlits_placeholders(banks):
    figure = drawn([banks["mel"]], noise(0.1), (0, 0.1)).update_layout(template="none")
    assert "#0000" not in figure.to_json()


def test_every_filter_is_drawn_to_its_peak_and_coloured_by_the_band(banks):
    _, plot = shape_parts([banks["cqt"]], Band(80, 500))
    outside, inside = plot.draw().data
    assert [(trace.y == 1).sum() for trace in (inside, outside)] == [32, 52]
