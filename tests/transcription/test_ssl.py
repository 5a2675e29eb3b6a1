"""Self-supervised checkpoints: what is taken from them, and what is refused."""

import subprocess
import sys

import pytest
import safetensors.torch
import torch

from fairtone import InputError
from fairtone.models.transcription.configs import SslConfig
from fairtone.models.transcription.networks import build_network
from tiny_networks import checkpoint


def test_it_starts_from_the_first_layers_of_the_checkpoint(tmp_path):
    network = build_network(SslConfig(model=checkpoint(tmp_path), layers=2, freeze_cnn=True))
    stored = safetensors.torch.load_file(tmp_path / "model.safetensors")
    assert len(network.encoder.encoder.layers) == 2
    assert all(torch.equal(stored[name], w) for name, w in network.encoder.state_dict().items())
    learned = set(network.encoder_parameters())
    assert learned.isdisjoint(network.encoder.feature_extractor.parameters())
    assert learned >= set(network.encoder.encoder.parameters())


def test_training_masks_nothing(tmp_path):
    model = checkpoint(tmp_path, mask_time_prob=0.9)
    network, rows = build_network(SslConfig(model=model, dropout=0)), [torch.randn(16_000)]
    in_training, after = (network.train(mode).encode(rows).features for mode in (True, False))
    assert torch.allclose(in_training, after, atol=1e-5)


@torch.no_grad()
def test_a_late_frame_is_centred_on_its_own_sample(tmp_path):
    model = checkpoint(tmp_path, feat_extract_norm="layer", num_hidden_layers=1)
    network, heard = build_network(SslConfig(model=model)).eval(), []
    network.encoder.feature_extractor.register_forward_hook(lambda _, __, out: heard.append(out))
    row = torch.zeros(750 * 320)
    row[700 * 320 - 100], row[700 * 320 + 100] = 1, -1
    network.encode([row])
    assert heard[0][0].abs().sum(dim=0).nonzero().flatten().tolist() == [700]


def test_pickled_weights_are_refused(tmp_path):
    weights = tmp_path / "model.safetensors"
    model = checkpoint(tmp_path)
    torch.save(safetensors.torch.load_file(weights), tmp_path / "pytorch_model.bin")
    weights.unlink()
    with pytest.raises(InputError, match=r"no model\.safetensors"):
        build_network(SslConfig(model=model))


def test_missing_weights_are_never_left_random(tmp_path):
    model, weights = checkpoint(tmp_path), tmp_path / "model.safetensors"
    stored = safetensors.torch.load(weights.read_bytes())
    del stored["feature_projection.projection.weight"]
    safetensors.torch.save_file(stored, weights, {"format": "pt"})
    with pytest.raises(InputError, match=r"lacks weights, such as feature_projection\."):
        build_network(SslConfig(model=model))


def test_a_checkpoint_that_cannot_serve_says_why(tmp_path):
    with pytest.raises(InputError, match="has 3 layers"):
        build_network(SslConfig(model=checkpoint(tmp_path), layers=4))
    with pytest.raises(InputError, match="every 20 ms"):
        build_network(SslConfig(model=checkpoint(tmp_path, conv_stride=[2] * 7)))
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(InputError, match="is a 'bert' model"):
        build_network(SslConfig(model=str(tmp_path)))
    with pytest.raises(InputError, match="neither a folder"):
        build_network(SslConfig(model=str(tmp_path / "absent")))


def test_transformers_and_torch_load_only_when_needed():
    code = (
        "import sys\nfrom fairtone.models.transcription import configs, decoding\n"
        "assert 'torch' not in sys.modules\n"
        "from fairtone.models.transcription.transcriber import load_transcriber\n"
        "load_transcriber(), load_transcriber('compact-mel-ssvd')\n"
        "assert 'transformers' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
