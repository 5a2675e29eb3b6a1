"""What all eight front-ends promise, whatever their filters."""

import numpy as np
import pytest
import torch

from fairtone.frontends import create
from frontends.signals import LEARNABLE, NAMES, RATE_HZ, noise, tones

BANDS = {"mel": 40, "erb": 32, "bark": 24, "cqt": 84, "leaf": 64, "sincnet": 64}
BANDS |= {"mel_pcen": 40, "dual": 56}


@pytest.mark.parametrize("matched", [False, True], ids=["default", "matched"])
@pytest.mark.parametrize("name", NAMES)
def test_every_frontend_keeps_the_rules(name, matched):
    frontend = create(name, matched=matched)
    bands = 40 if matched else BANDS[name]

    features = frontend(noise(2, 12_345))
    assert features.shape == (2, bands, 1 + 12_345 // 160), "one frame count"
    assert features.is_contiguous()
    assert frontend.center_hz.shape == (bands,)
    assert np.all(np.diff(frontend.center_hz) > 0)

    with torch.no_grad():
        heard = frontend.energies(tones(frontend.center_hz, duration_s=0.6))[..., 20:40].mean(-1)
        assert heard.diagonal().min() > 0.02, "no empty filter"
        assert heard.argmax(dim=1).tolist() == list(range(bands)), "a tone peaks in its own band"
        assert frontend(torch.zeros(1, RATE_HZ)).isfinite().all(), "finite on silence"

    parameters = dict(frontend.named_parameters())
    assert bool(parameters) == (name in LEARNABLE)
    if parameters:
        features.square().mean().backward()
    for key, values in parameters.items():
        assert values.grad.isfinite().all() and values.grad.ne(0).all(), f"gradients reach {key}"


@pytest.mark.parametrize("rate_hz", [16_000, 22_050, 44_100])
@pytest.mark.parametrize("name", NAMES)
def test_a_click_is_centred_on_its_own_frame(name, rate_hz):
    frontend = create(name, sample_rate_hz=rate_hz)
    audio = torch.zeros(1, rate_hz)
    audio[0, 50 * frontend.grid.hop_samples] = 1.0
    energy = frontend.energies(audio)[0].sum(dim=0).detach().numpy()
    assert energy.argmax() == 50
    assert energy[49] == pytest.approx(energy[51], rel=0.05)


@pytest.mark.parametrize("name", NAMES)
def test_a_sine_gives_its_mean_square(name):
    frontend = create(name)
    energies = frontend.energies(tones(frontend.center_hz[[-5]], amplitude=0.5)).detach()
    assert energies[0, -5, 50].item() == pytest.approx(0.5**2 / 2, rel=0.1)


@pytest.mark.parametrize("name", NAMES)
def test_gradients_are_finite_on_silence(name):
    frontend = create(name)
    audio = torch.zeros(3, 4 * RATE_HZ)
    audio[1, :1000] = audio[2, -1000:] = noise(1, 1000)[0]
    audio.requires_grad_()
    features = frontend(audio)
    features.square().sum().backward()
    assert features.isfinite().all()
    assert audio.grad[1].any()
    for values in (audio, *frontend.parameters()):
        assert values.grad.isfinite().all()
