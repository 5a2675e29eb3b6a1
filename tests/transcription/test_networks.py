"""What every network promises, whatever its encoder."""

import shutil

import numpy as np
import pytest
import torch

from fairtone import Audio
from fairtone.frontends import LABELS
from fairtone.io.notes import Notes
from fairtone.models.base import NO_GROUP, Heads
from fairtone.models.transcription.configs import GRID, CompactConfig
from fairtone.models.transcription.decoding import Thresholds
from fairtone.models.transcription.networks import build_network
from fairtone.models.transcription.transcriber import Transcriber, read_transcriber
from signals import RATE_HZ, melody
from tiny_networks import SSL_TYPES, tiny_network

TONE = melody([(0.05, 0.25, 60)], 0.3)


@pytest.fixture(scope="module", params=["harmonic", "efficientnet", *SSL_TYPES, *LABELS])
def network(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoint")
    network = tiny_network(request.param, folder)
    shutil.rmtree(folder)
    return network


@torch.no_grad()
def test_a_clip_alone_equals_the_clip_in_a_batch(network):
    rows = [torch.randn(1700), 3 * torch.randn(1900), torch.randn(3300), torch.randn(5)]
    together = network.encode(rows).features
    assert together.shape == (4, 11, network.feature_size)
    for row, features in zip(rows, together, strict=True):
        [alone] = network.encode([row]).features
        assert len(alone) == GRID.frame_count(len(row))
        assert (features[: len(alone)] - alone).abs().max() < 2e-3 * alone.abs().max()


def test_the_loss_reaches_every_weight_and_ignores_unlabelled_clips(network):
    time_s, notes = GRID.times_s(16), Notes(*np.array([[0.05], [0.25], [60.0]]))
    both = [network.targets(time_s, labels, None) for labels in (notes, None)]
    targets = torch.tensor(np.array(both)).float().swapaxes(0, 1)
    encoded = network.encode([torch.tensor(TONE.samples)] * 2)
    logits = network.logits(encoded.features)
    terms = network.losses(encoded, logits, targets, torch.ones(2, 1)).values()
    assert not any(term.weights[1].any() for term in terms)
    loss = sum((term.values * term.weights).sum() for term in terms)
    weights = [*network.encoder_parameters(), *network.head.parameters()]
    assert all(grad.isfinite().all() and grad.any() for grad in torch.autograd.grad(loss, weights))

    condition = network.true_condition(targets)
    assert condition.shape == (2, 16, network.condition_size)
    assert network.predicted_condition(encoded, logits).shape == condition.shape
    assert condition[0].any() and not condition[1].any()


def test_a_saved_model_loads_without_its_checkpoint(network, tmp_path):
    transcriber = Transcriber(network, Thresholds(0.4))
    transcriber.save(tmp_path)
    loaded = read_transcriber(tmp_path)
    assert (loaded.network.config, loaded.thresholds) == (network.config, Thresholds(0.4))
    np.testing.assert_array_equal(loaded.frames(TONE).onset, transcriber.frames(TONE).onset)
    assert not len(loaded(Audio(np.zeros(RATE_HZ, np.float32), RATE_HZ)))


@pytest.mark.parametrize("kind", ["wav2vec2", "mel"])
def test_long_audio_is_heard_in_chunks_with_no_frame_lost(kind, tmp_path, monkeypatch):
    network, lengths = tiny_network(kind, tmp_path), []
    encode = network.encode
    monkeypatch.setattr(network, "encode", lambda r: lengths.append(len(r[0])) or encode(r))
    count = 2 * network.chunk_frames + 1
    samples = np.random.default_rng(0).normal(size=(count - 1) * 320 + 7).astype(np.float32)
    frames = Transcriber(network, Thresholds()).frames(Audio(samples, RATE_HZ))
    assert len(frames.onset) == count
    assert np.isfinite(frames.raw_pitch_track.pitch_midi).all()
    assert max(lengths) <= (network.chunk_frames + 2 * network.context_frames) * 320
    if kind == "wav2vec2":
        assert min(lengths) >= network.chunk_frames * 320, "the last chunk is a full one too"


def test_each_group_has_its_own_head_and_others_get_the_mean(tmp_path):
    network, features = tiny_network("mel", tmp_path), torch.randn(3, 4, 16)
    before = network.logits(features)
    network.set_heads(Heads(("female", "male"), ("gender",)))
    with torch.no_grad():
        network.head.bias[network.condition_size :] += 2
    change = network.logits(features, torch.tensor([0, 1, NO_GROUP])) - before
    assert change.mean(dim=(1, 2)).tolist() == pytest.approx([0, 2, 1], abs=1e-5)

    Transcriber(network, Thresholds()).save(tmp_path)
    loaded = read_transcriber(tmp_path)
    onsets = [loaded.frames(TONE, {"gender": g}).onset for g in ("female", "", "Male")]
    assert (np.diff(onsets, axis=0) > 0).all()


def test_matched_front_ends_get_one_network_with_no_batch_statistics():
    networks = [build_network(CompactConfig(frontend=name)) for name in LABELS]
    shapes = [
        {name: w.shape for name, w in network.state_dict().items() if "frontend" not in name}
        for network in networks
    ]
    assert all(own == shapes[0] for own in shapes)
    rows = [torch.tensor(TONE.samples)]
    assert torch.equal(*(networks[0].train(mode).encode(rows).features for mode in (True, False)))


@pytest.mark.parametrize("name", ["leaf", "sincnet"])
def test_learnable_filters_move_at_one_rate_and_do_not_decay(name, tmp_path):
    network = tiny_network(name, tmp_path)
    start_hz = network.frontend.center_hz
    optimizer = torch.optim.AdamW(network.parameters(), 0.006, weight_decay=50)
    network.encode([torch.randn(3200)]).features[..., 0].sum().backward()
    optimizer.step()
    assert np.abs(network.frontend.center_hz / start_hz - 1).max() == pytest.approx(12e-4, rel=0.1)


@torch.no_grad()
def test_a_longer_hop_brings_a_sound_to_an_earlier_frame(tmp_path):
    network, row = tiny_network("mel", tmp_path), torch.zeros(64_000)
    row[32_000] = 100
    for hop, frame in ((320, 100), (400, 80)):
        [features] = network.encode([row], [hop]).features
        changed = (features - features[20]).abs().sum(dim=-1)[20:-20].gt(1e-3).nonzero() + 20
        assert changed.float().mean() == pytest.approx(frame, abs=1)
