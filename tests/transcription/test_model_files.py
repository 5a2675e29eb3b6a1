import json
import shutil

import pytest
import torch

import fairtone
from fairtone import InputError
from fairtone.models.folders import DEFAULT_MODEL, find_model
from fairtone.models.transcription.transcriber import load_transcriber
from signals import TUNE, melody


@pytest.fixture
def copy(home):
    return shutil.copytree(find_model(DEFAULT_MODEL), home / "models" / "mine")


def test_the_bundled_model_is_small_and_loads_once():
    transcriber = load_transcriber()
    assert sum(weights.numel() for weights in transcriber.network.parameters()) < 1_000_000
    assert (find_model(DEFAULT_MODEL) / "model.safetensors").stat().st_size < 5_000_000
    assert load_transcriber() is transcriber


def test_a_model_is_found_by_name_or_folder_and_leaves_the_seed_alone(copy):
    state = torch.get_rng_state()
    for model in ("mine", copy, str(copy)):
        assert len(fairtone.transcribe(melody(TUNE, 3), model=model)) == 3
    assert torch.equal(torch.get_rng_state(), state)
    with pytest.raises(InputError, match="Did you mean 'mine'"):
        load_transcriber("mien")


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "content.safetensors"])
def test_a_damaged_model_is_refused(copy, name):
    load_transcriber(copy)
    (copy / name).write_bytes((copy / name).read_bytes()[:100])
    with pytest.raises(InputError, match=f"{name} is damaged"):
        load_transcriber(copy)


def test_missing_weights_are_never_replaced_by_random_ones(copy):
    (copy / "model.safetensors").unlink()
    with pytest.raises(InputError, match=r"model\.safetensors cannot be read"):
        load_transcriber(copy)


def test_a_newer_format_asks_for_an_upgrade(copy):
    config = json.loads((copy / "config.json").read_text())
    (copy / "config.json").write_text(json.dumps(config | {"format_version": 99}))
    with pytest.raises(InputError, match="newer Fairtone"):
        load_transcriber(copy)
