"""Each front-end against another library, or against its published formula written out here."""

import librosa
import numpy as np
import pytest
import torch
from nnAudio.features import CQT1992v2
from scipy import signal

from fairtone.frontends import create
from fairtone.frontends.compression import ENERGY_FLOOR
from frontends.signals import RATE_HZ, assert_same_frontend, errors_db, noise, tones, voice


def librosa_mel(audio, bands=40, fmin_hz=0.0, fmax_hz=8000.0):
    power = librosa.feature.melspectrogram(
        y=audio.numpy().astype(float),
        sr=RATE_HZ,
        n_fft=512,
        win_length=400,
        hop_length=160,
        pad_mode="constant",
        n_mels=bands,
        fmin=fmin_hz,
        fmax=fmax_hz,
        htk=True,
        norm=None,
    )
    # By Parseval's theorem, to a mean square. A Hann window's squares average 3/8.
    return power * 2 / (512 * 400 * 3 / 8)


def librosa_pcen(energies, smoothing, alpha, delta=2.0, root=0.5):
    start = (1 - smoothing) * energies[..., :1]
    return librosa.pcen(
        energies, b=smoothing, gain=alpha, bias=delta, power=root, eps=ENERGY_FLOOR, zi=start
    )


def pooled(outputs):
    """Square the outputs of stride-1 filters and pool them with LEAF's starting window."""
    window = np.exp(-0.5 * (np.arange(-200, 201) / (0.4 * 200)) ** 2)
    power = np.abs(np.array(outputs)) ** 2
    means = signal.fftconvolve(power, window[None] / window.sum(), mode="same", axes=1)
    return torch.tensor(means[:, ::160])


@pytest.mark.parametrize("options", [{}, {"bands": 64, "fmin_hz": 100.0, "fmax_hz": 5000.0}])
def test_mel_is_librosas(clips, options):
    expected = np.log(librosa_mel(clips, **options) + ENERGY_FLOOR)
    np.testing.assert_allclose(create("mel", **options)(clips), expected, atol=2e-3)


def test_mel_pcen_is_librosas(clips):
    frames = 0.4 * RATE_HZ / 160
    smoothing = (np.sqrt(1 + 4 * frames**2) - 1) / (2 * frames**2)
    expected = librosa_pcen(librosa_mel(clips), smoothing, alpha=0.98)
    np.testing.assert_allclose(create("mel_pcen")(clips), expected, atol=2e-3)


@pytest.mark.parametrize("frames", [1, 32, 33, 1025, 70_000])
def test_learned_pcen_is_librosas_in_each_band_at_any_length(frames):
    pcen = create("leaf", bands=3).compression
    settings = [(0.04, 0.96, 2.0, 0.5), (0.001, 0.7, 0.5, 0.25), (0.9, 1.0, 10.0, 1.0)]
    with torch.no_grad():
        # The first band keeps its starting values, which must be LEAF's.
        for band, (smoothing, alpha, delta, root) in list(enumerate(settings))[1:]:
            pcen.smoothing_logit[band] = np.log(smoothing / (1 - smoothing))
            pcen.log_alpha[band], pcen.log_delta[band] = np.log(alpha), np.log(delta)
            pcen.log_root[band] = np.log(root)
        energies = (30 * noise(3, frames) - 10).exp()
        ours = pcen(energies[None])[0]
    for band, setting in enumerate(settings):
        expected = librosa_pcen(energies[band].double().numpy(), *setting)
        np.testing.assert_allclose(ours[band], expected, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("bins_per_octave", [12, 24, 36])
def test_cqt_is_nnaudios(clips, bins_per_octave):
    frontend = create("cqt", bins_per_octave=bins_per_octave)
    reference = CQT1992v2(
        sr=RATE_HZ,
        hop_length=160,
        fmin=librosa.note_to_hz("C1"),
        n_bins=7 * bins_per_octave,
        bins_per_octave=bins_per_octave,
        pad_mode="constant",
        verbose=False,
    )
    np.testing.assert_allclose(frontend.center_hz, reference.frequencies)
    # With "wrap", a sine gives its amplitude.
    expected = reference(clips, normalization_type="wrap").square() / 2
    assert_same_frontend(frontend.energies(clips), expected)
    if bins_per_octave == 12:
        assert errors_db(create("cqt", reference=True).energies(clips), expected).max() < 0.01


@pytest.mark.parametrize("bins_per_octave", [24, 36])
def test_a_finer_cqt_gives_quarter_tones_their_own_bins(bins_per_octave):
    frontend = create("cqt", bins_per_octave=bins_per_octave)
    pitch_hz = 110 * 2 ** (np.arange(5) / 24)
    peaks = frontend(tones(pitch_hz, duration_s=2))[..., 100].argmax(dim=1).numpy()
    assert np.all(np.diff(peaks) > 0)
    assert np.abs(1200 * np.log2(frontend.center_hz[peaks] / pitch_hz)).max() < 17


@pytest.mark.parametrize(
    ("name", "bands", "to_scale"),
    [
        ("erb", 32, lambda hz: 21.4 * np.log10(1 + 0.00437 * hz)),
        ("bark", 24, lambda hz: 26.81 / (1 + 1960 / np.maximum(hz, 1e-9))),
    ],
)
def test_centres_are_even_on_the_published_scale(name, bands, to_scale):
    steps = np.diff(to_scale(np.r_[0, create(name).center_hz, 8000]))
    np.testing.assert_allclose(steps, to_scale(8000) / (bands + 1), rtol=2e-3)


@pytest.mark.parametrize("name", ["erb", "bark"])
def test_only_the_scale_sets_erb_and_bark_apart_from_mel(name):
    """Triangles that overlap by half add up to 1, so the sums agree if all else does."""
    audio = tones([700.0, 2345.0]).sum(dim=0, keepdim=True)
    ours, mel = (create(bank).energies(audio).sum(dim=1)[:, 5:-5] for bank in (name, "mel"))
    torch.testing.assert_close(ours, mel, rtol=1e-4, atol=0)


def test_leafs_plain_form_is_the_published_gabor_bank():
    audio = voice(duration_s=0.499)
    points_hz = librosa.mel_frequencies(66, fmin=60, fmax=7800, htk=True)
    time = np.arange(-1200, 1201)
    outputs = []
    for low_hz, center_hz, high_hz in np.lib.stride_tricks.sliding_window_view(points_hz, 3):
        sigma = 8000 / (high_hz - low_hz)
        gabor = np.exp(2j * np.pi * center_hz / RATE_HZ * time - time**2 / (2 * sigma**2))
        outputs.append(signal.fftconvolve(audio[0], gabor / (np.sqrt(2 * np.pi) * sigma), "same"))
    ours = create("leaf", reference=True).energies(audio)[0]
    assert errors_db(ours[:, 2:], 2 * pooled(outputs)[:, 2:]).max() < 0.01


def test_sincnets_plain_form_is_the_published_sinc_bank():
    audio = voice(duration_s=0.499)
    points_hz = librosa.mel_frequencies(65, fmin=30, fmax=7900, htk=True)
    outputs = []
    for a_hz, b_hz in zip(points_hz, np.diff(points_hz), strict=False):
        cutoffs_hz = [50 + a_hz, min(50 + a_hz + 50 + b_hz, 7999.999)]
        taps = signal.firwin(401, cutoffs_hz, pass_zero=False, scale=False, fs=RATE_HZ)
        outputs.append(signal.fftconvolve(audio[0].double(), taps, "same"))
    ours = create("sincnet", reference=True).energies(audio)[0]
    assert errors_db(ours[:, 2:], pooled(outputs)[:, 2:]).max() < 0.01
