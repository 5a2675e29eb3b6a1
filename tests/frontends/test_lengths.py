"""Audio of any length, alone or in a batch."""

import pytest
import torch
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode

from fairtone.frontends import blocks, compression, create
from frontends.signals import (
    LEARNABLE,
    NAMES,
    RATE_HZ,
    assert_same_frontend,
    errors_db,
    noise,
)


class Operations(TorchDispatchMode):
    """Records how many values each of torch's operations makes, views aside."""

    def __init__(self):
        super().__init__()
        self.sizes = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **(kwargs or {}))
        if isinstance(result, torch.Tensor) and not operation.is_view:
            self.sizes.append(result.numel())
        return result


def sizes_made(function, values):
    with torch.no_grad(), Operations() as operations:
        function(values)
    return operations.sizes


@pytest.mark.parametrize("name", NAMES)
def test_the_shortest_inputs_work(name):
    frontend = create(name)
    for clips, samples in [(1, 0), (1, 1), (1, 159), (1, 160), (2, 800), (0, 800)]:
        features = frontend(noise(clips, samples))
        assert features.shape == (clips, frontend.bands, 1 + samples // 160)
        assert features.isfinite().all()
    audio = noise(1, round(0.05 * RATE_HZ))
    assert_same_frontend(frontend.energies(audio), create(name, reference=True).energies(audio))


@pytest.mark.parametrize("name", NAMES)
def test_a_clip_is_the_same_alone_and_in_a_padded_batch(name, clips):
    frontend = create(name)
    for samples in (800, 13_439, 20_001):
        clip = clips[:1, 3000 : 3000 + samples]
        batch = 9 * noise(5, 7 * RATE_HZ)
        batch[3] = functional.pad(clip[0], (0, 7 * RATE_HZ - samples))
        frames = 1 + samples // 160
        with torch.no_grad():
            alone, together = frontend.energies(clip), frontend.energies(batch)[3:4, :, :frames]
            assert errors_db(together, alone, range_db=100).max() < 0.01
            torch.testing.assert_close(
                frontend(batch)[3:4, :, :frames], frontend(clip), atol=2e-3, rtol=0
            )


@pytest.mark.parametrize("name", NAMES)
def test_long_audio_has_no_seams(name):
    """Audio that repeats must give frames that repeat, wherever blocks and pieces meet."""
    period_frames, periods = 101, 100
    audio = noise(1, period_frames * 160).repeat(1, periods)
    with torch.no_grad():
        energies = create(name).energies(audio)[0, :, :-1].unflatten(1, (periods, -1))[:, 1:-1]
    assert errors_db(energies, energies[:, :1].expand_as(energies), range_db=40).max() < 0.05


@pytest.mark.parametrize("name", NAMES)
def test_work_is_linear_and_nothing_but_the_result_grows(name):
    frontend = create(name)
    short, long = (sizes_made(frontend, noise(1, seconds * RATE_HZ)) for seconds in (90, 270))
    assert sum(long) < 3.1 * sum(short)
    result_size = frontend.bands * (1 + 270 * 100)
    assert max(long) <= max(*short, 1.01 * result_size)


@pytest.mark.parametrize("name", ["mel", "cqt", *LEARNABLE])
def test_nothing_but_the_result_grows_with_the_batch(name):
    frontend = create(name)
    few, many = (sizes_made(frontend, noise(clips, RATE_HZ)) for clips in (50, 150))
    assert max(many) <= max(*few, 150 * frontend.bands * 128)


def test_pcen_has_no_loop_over_frames():
    pcen = create("mel_pcen").compression
    short, long = (len(sizes_made(pcen, torch.ones(1, 40, frames))) for frames in (100, 10_000))
    assert long < 2 * short


@pytest.mark.parametrize("name", LEARNABLE)
def test_long_audio_is_recomputed_for_the_backward_pass_with_the_same_gradients(name, monkeypatch):
    frontend, audio = create(name), noise(1, 50 * RATE_HZ)

    def kept_bytes_and_gradients():
        kept = {}

        def keep(values):
            kept[values.untyped_storage().data_ptr()] = values.untyped_storage().nbytes()
            return values

        with torch.autograd.graph.saved_tensors_hooks(keep, lambda values: values):
            features = frontend(audio)
        return sum(kept.values()), torch.autograd.grad(features.mean(), frontend.parameters())

    all_kept_bytes, expected = kept_bytes_and_gradients()
    monkeypatch.setattr(blocks, "_MAX_KEPT_FRAMES", 1000)
    monkeypatch.setattr(compression, "_PIECE_FRAMES", 1000)
    kept_bytes, gradients = kept_bytes_and_gradients()
    # The audio, the energies, and the filters' spectra.
    assert kept_bytes < 4 * audio.nbytes < all_kept_bytes / 4
    torch.testing.assert_close(gradients, expected, rtol=1e-3, atol=1e-7)
