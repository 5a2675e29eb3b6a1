"""A CTC checkpoint from the hub as one of our own networks, so that it can be fine-tuned."""

from typing import Any

import torch
import transformers
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from fairtone.errors import InputError
from fairtone.models.hub import UNMASKED, Checkpoint
from fairtone.models.recognition.config import ModelConfig
from fairtone.models.recognition.network import RecognitionNetwork
from fairtone.models.recognition.pretrained import MIN_SAMPLES, processors
from fairtone.tasks.base import TEXT
from fairtone.tasks.spelling import normalise

# These read the waveform with a CNN, and have their transformer layers in the same place.
TRAINABLE_TYPES = (
    *("wav2vec2", "hubert", "wavlm", "data2vec-audio"),
    *("wav2vec2-conformer", "unispeech", "unispeech-sat", "sew"),
)


class CtcNetwork(RecognitionNetwork):
    def __init__(self, config: ModelConfig, encoder: Any = None) -> None:
        super().__init__()
        assert config.architecture
        settings = transformers.AutoConfig.for_model(**config.architecture["settings"])
        self.encoder = encoder or transformers.AutoModel.from_config(settings)
        self._normalises = config.architecture["normalises"]
        has_adapter = getattr(settings, "add_adapter", False)
        width = settings.output_hidden_size if has_adapter else settings.hidden_size
        self._add_head(config, width)

    def freeze(self, layers: int) -> None:
        """Freeze the CNN, and this many transformer layers from the first."""
        self.encoder.feature_extractor._freeze_parameters()
        if layers:
            self.encoder.requires_grad_(False)
            self.encoder.encoder.layers[layers:].requires_grad_(True)

    def encode(self, audio: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        # One clip at a time, since padding changes what models without an attention mask hear.
        features = []
        for row, length in zip(audio, lengths.tolist(), strict=True):
            samples = functional.pad(row[:length], (0, max(0, MIN_SAMPLES - length)))
            if self._normalises:
                samples = functional.layer_norm(samples, samples.shape, eps=1e-7)
            features.append(self.encoder(samples[None]).last_hidden_state[0])
        steps = lengths.new_tensor(list(map(len, features)))
        return pad_sequence(features, batch_first=True), steps


def layer_count(checkpoint: Checkpoint) -> int:
    """Count a checkpoint's transformer layers, or refuse one that cannot be trained."""
    settings = checkpoint.settings()
    if (model_type := settings.get("model_type")) not in TRAINABLE_TYPES:
        raise InputError(
            f"'{checkpoint.name}' is a model of type '{model_type}', which Fairtone cannot train. "
            f"It trains CTC checkpoints of these types: {', '.join(TRAINABLE_TYPES)}."
        )
    return transformers.AutoConfig.for_model(**settings).num_hidden_layers


def read_checkpoint(checkpoint: Checkpoint) -> tuple[ModelConfig, CtcNetwork]:
    """Load a checkpoint, with those of its outputs that are characters of a scored transcript."""
    layer_count(checkpoint)
    extractor, tokenizer = processors(checkpoint)
    settings = checkpoint.part(transformers.AutoConfig)
    # Masks and dropped layers differ between the processes of a run, and after it resumes.
    settings.update(UNMASKED | {"layerdrop": 0.0})
    model = checkpoint.weights(transformers.AutoModelForCTC, settings, dtype=torch.float32)
    rows: dict[str, int] = {}
    for token, row in tokenizer.get_vocab().items():
        is_space = token == getattr(tokenizer, "word_delimiter_token", None)
        if is_space or (len(token) == 1 and len(normalise(token)) == 1):
            rows.setdefault(" " if is_space else normalise(token), row)
    kept = {key: value for key, value in settings.to_diff_dict().items() if key[0] != "_"}
    architecture = {"settings": kept | {"dtype": "float32"}, "normalises": extractor.do_normalize}
    config = ModelConfig(TEXT, "", {}, "", sorted(rows), architecture=architecture)
    network = CtcNetwork(config, model.base_model)
    order = [tokenizer.pad_token_id, *(rows[symbol] for symbol in config.symbols)]
    network.head.load_state_dict({k: v[order] for k, v in model.lm_head.state_dict().items()})
    return config, network
