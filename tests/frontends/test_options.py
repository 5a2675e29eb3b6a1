"""Options, the matched setting, and what is said about mistakes."""

import numpy as np
import pytest
import torch
from torchaudio.transforms import MelSpectrogram

from fairtone import InputError
from fairtone.frontends import create
from frontends.signals import NAMES, assert_same_frontend, noise

BANKS = [name for name in NAMES if name != "mel_pcen"]


@pytest.mark.parametrize("name", NAMES)
def test_band_count_and_range_are_options(name):
    frontend = create(name, bands=20, fmin_hz=200, fmax_hz=2000)
    assert frontend(noise(1, 1600)).shape == (1, 20, 11)
    assert 200 <= frontend.center_hz[0] < 300
    assert 1750 < frontend.center_hz[-1] < 2000


@pytest.mark.parametrize("name", NAMES)
def test_matched_banks_have_40_bands_over_one_range(name):
    center_hz = create(name, matched=True).center_hz
    assert len(center_hz) == 40
    assert 60 <= center_hz[0] < 120
    assert 6800 < center_hz[-1] < 7800


@pytest.mark.parametrize("name", BANKS)
def test_matched_banks_share_one_compression(name):
    audio = noise(1, 4000)
    frontend = create(name, matched=True)
    energies = frontend.energies(audio)
    torch.testing.assert_close(frontend(audio), (energies + 1e-10).log())
    with_pcen = create(name, matched=True, compression="pcen")
    torch.testing.assert_close(with_pcen(audio), create("mel_pcen").compression(energies))


def test_matched_mel_pcen_differs_from_mel_in_its_compression_alone():
    audio = noise(1, 4000)
    mel, mel_pcen = (create(name, matched=True) for name in ("mel", "mel_pcen"))
    assert torch.equal(mel.energies(audio), mel_pcen.energies(audio))
    assert torch.equal(mel_pcen(audio), create("mel", matched=True, compression="pcen")(audio))


def test_options_override_the_matched_setting():
    center_hz = create("cqt", matched=True, bands=24, fmin_hz=100, fmax_hz=400).center_hz
    np.testing.assert_allclose(center_hz, 100 * 2 ** (np.arange(24) / 12))


@pytest.mark.parametrize(
    ("name", "bands"), [("mel", 128), ("erb", 64), ("erb", 128), ("bark", 128)]
)
def test_narrow_triangles_get_a_finer_fft_and_are_not_empty(name, bands):
    assert create(name, bands=bands).energies(noise(1, 16_000)).mean(dim=2).min() > 1e-6


@pytest.mark.parametrize("name", ["mel", "erb", "bark", "mel_pcen"])
def test_an_empty_filter_is_an_error_whose_advice_works(name):
    with pytest.raises(InputError, match=r"\d+ of 200 filters .* empty.*fewer bands or a wider"):
        create(name, bands=200, fmin_hz=80, fmax_hz=500)
    create(name, bands=40, fmin_hz=80, fmax_hz=500)
    create(name, bands=200, fmin_hz=80, fmax_hz=8000)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("cqt", {"win_length": 400}, "no win_length"),
        ("mel", {"n_fft": 256}, "n_fft"),
        ("leaf", {"n_fft": 512}, "no option"),
        ("mel", {"hop_length": 0.01}, "hop_length must be a whole number"),
        ("Mel", {}, "Did you mean 'mel'"),
        ("gammatone", {}, "Choose from: mel, erb"),
        ("mel", {"fmax": 4000}, "no option 'fmax'. Did you mean 'fmax_hz'"),
        ("mel", {"bins_per_octave": 24}, "mel front-end has no option 'bins_per_octave'"),
        ("mel", {"bands": 0}, "bands must be a whole number from 1"),
        ("mel", {"bands": 40.5}, "bands must be a whole number"),
        ("mel", {"fmin_hz": float("nan")}, "fmin_hz must be a number"),
        ("erb", {"fmax_hz": 9000}, "fmax_hz must be a number from 0 to 8000"),
        ("bark", {"fmin_hz": 500, "fmax_hz": 80}, r"fmin_hz \(500\) must be below"),
        ("mel", {"sample_rate_hz": 16}, "sample_rate_hz must be a whole number from 4000"),
        ("mel", {"matched": "yes"}, "matched must be True or False"),
        ("leaf", {"compression": "PCEN"}, "Did you mean 'pcen'"),
        ("sincnet", {"fmin_hz": 0}, "Raise fmin_hz"),
        ("cqt", {"fmin_hz": 0}, "cannot start at 0 Hz"),
        ("cqt", {"bands": 120}, "do not fit below 8000 Hz. Use fewer bands"),
        ("cqt", {"fmin_hz": 2}, "would last 8.4 s"),
        ("cqt", {"bins_per_octave": 24, "matched": True}, "Leave one of them out"),
    ],
)
def test_a_bad_option_is_named(name, options, message):
    with pytest.raises(InputError, match=message):
        create(name, **options)


@pytest.mark.parametrize(
    ("audio", "message"),
    [
        (np.zeros((1, 800)), "torch.from_numpy"),
        (torch.zeros(800), r"\(batch, samples\), not \(800,\)"),
        (torch.zeros(1, 2, 800), "average any channels"),
        (torch.zeros(1, 800, dtype=torch.int16), "Divide 16-bit samples"),
    ],
)
def test_audio_of_the_wrong_kind_is_explained(audio, message):
    with pytest.raises(InputError, match=message):
        create("mel")(audio)


@pytest.mark.parametrize(("hop", "window"), [(256, 1024), (128, 400), (200, 401), (512, 512)])
def test_mel_stands_in_for_torchaudios_at_any_hop_and_window(hop, window):
    size = 1 << (window - 1).bit_length()
    theirs = MelSpectrogram(16_000, size, window, hop, n_mels=40, pad_mode="constant")
    audio = noise(2, 9000)
    ratio = create("mel", hop_length=hop, win_length=window).energies(audio) / theirs(audio)
    torch.testing.assert_close(ratio, ratio.mean().expand_as(ratio), rtol=1e-3, atol=0)


@pytest.mark.parametrize(("n_fft", "bands"), [(400, 80), (512, 80), (1024, 128)])
def test_mel_stands_in_for_torchaudios_with_many_bands(n_fft, bands):
    theirs = MelSpectrogram(16_000, n_fft, 400, 160, n_mels=bands, pad_mode="constant")
    audio = noise(2, 9000)
    ratio = create("mel", bands=bands, n_fft=n_fft).energies(audio) / theirs(audio)
    torch.testing.assert_close(ratio, ratio.mean().expand_as(ratio), rtol=2e-3, atol=0)


@pytest.mark.parametrize("hop", [80, 320])
@pytest.mark.parametrize("name", NAMES)
def test_a_hop_only_chooses_the_frames(name, hop):
    audio = noise(1, 8000)
    usual = create(name).energies(audio)
    energies = create(name, hop_length=hop).energies(audio)
    assert energies.shape[-1] == 1 + 8000 // hop
    assert_same_frontend(energies[..., :: 320 // hop], usual[..., ::2])


@pytest.mark.parametrize("name", [name for name in NAMES if name != "cqt"])
def test_a_longer_window_spreads_a_click_over_more_frames(name):
    click = torch.zeros(1, 8000).index_fill(1, torch.tensor(4000), 1)
    short, long = (create(name, win_length=n).energies(click)[0, -5] for n in (200, 1000))
    assert (short > short.max() / 100).sum() <= 3 < (long > long.max() / 100).sum()
