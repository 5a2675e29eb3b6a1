"""wav2vec 2.0, HuBERT, WavLM and data2vec under the note head, through transformers."""

import math
from collections.abc import Sequence
from typing import Any

import torch
import transformers
from torch import Tensor
from torch.nn import functional

from fairtone.errors import InputError
from fairtone.transcription.configs import GRID, SslConfig
from fairtone.transcription.networks.base import Encoded
from fairtone.transcription.networks.note_head import NoteHeadNetwork

_MODEL_TYPES = ("wav2vec2", "hubert", "wavlm", "data2vec-audio")
_DROPOUTS = ("hidden_dropout", "activation_dropout", "attention_dropout", "feat_proj_dropout")
# Masks would hide the onsets that are to be learned.
_UNMASKED = {"apply_spec_augment": False, "mask_time_prob": 0.0, "mask_feature_prob": 0.0}


class SslNetwork(NoteHeadNetwork):
    # Attention's memory grows with the square of the length. This is the paper's 5 s in all.
    chunk_frames = 220
    context_frames = 15

    def __init__(self, config: SslConfig, architecture: dict[str, Any] | None = None) -> None:
        described = architecture or _describe(config)
        settings = transformers.AutoConfig.for_model(**described["settings"])
        if config.dropout is not None:
            settings.update(dict.fromkeys((*_DROPOUTS, "layerdrop"), config.dropout))
        if architecture:
            encoder = transformers.AutoModel.from_config(settings)
        else:
            encoder = _pretrained(config.model, settings)
        super().__init__(config, settings.hidden_size)
        self.architecture, self.encoder = described, encoder
        self._normalises = described["normalises"]
        if config.freeze_cnn:
            encoder.feature_extractor._freeze_parameters()
        strides = settings.conv_stride
        self._field_samples = 1 + sum(
            (kernel - 1) * math.prod(strides[:layer])
            for layer, kernel in enumerate(settings.conv_kernel)
        )

    def _encode(self, rows: Sequence[Tensor], hops: Sequence[int], frames: int) -> Encoded:
        # Unpadded, the CNN would centre its first frame 12.5 ms in, and lose the last one.
        length = (frames - 1) * GRID.hop_samples + self._field_samples
        before = self._field_samples // 2
        if self._normalises:
            rows = [functional.layer_norm(row, row.shape, eps=1e-7) for row in rows]
        else:
            # Unit level is louder than any recording that these checkpoints heard.
            rows = [row / 10 for row in rows]
        audio = [functional.pad(row, (before, length - before - len(row))) for row in rows]
        features = self.encoder(torch.stack(audio)).last_hidden_state
        return Encoded(functional.layer_norm(features.float(), features.shape[-1:]))


def _describe(config: SslConfig) -> dict[str, Any]:
    try:
        settings = transformers.PretrainedConfig.get_config_dict(config.model)[0]
    except (OSError, ValueError) as error:
        raise InputError(
            f"network.model: '{config.model}' is neither a folder with a config.json nor a model "
            "that the Hugging Face hub gave. Check the name and the connection."
        ) from error
    if (model_type := settings.get("model_type")) not in _MODEL_TYPES:
        found = f"is a '{model_type}' model" if model_type else "names no model_type"
        raise InputError(f"'{config.model}' {found}. Use one of {', '.join(_MODEL_TYPES)}.")
    whole = transformers.AutoConfig.for_model(**settings)
    if math.prod(whole.conv_stride) != GRID.hop_samples or getattr(whole, "add_adapter", False):
        raise InputError(f"'{config.model}' does not give a frame every 20 ms. Use one that does.")
    if (layers := config.layers or whole.num_hidden_layers) > whole.num_hidden_layers:
        raise InputError(
            f"'{config.model}' has {whole.num_hidden_layers} layers. Lower network.layers."
        )
    extractor = transformers.Wav2Vec2FeatureExtractor
    try:
        normalises = extractor.from_pretrained(config.model).do_normalize
    except OSError:
        normalises = extractor().do_normalize
    kept = {key: value for key, value in whole.to_diff_dict().items() if not key.startswith("_")}
    changed = {"num_hidden_layers": layers, "dtype": "float32", **_UNMASKED}
    return {"settings": kept | changed, "normalises": normalises}


def _pretrained(model: str, settings: Any) -> Any:
    verbosity = transformers.logging.get_verbosity()
    # It would list every layer that is left out on purpose.
    transformers.logging.set_verbosity_error()
    try:
        encoder, report = transformers.AutoModel.from_pretrained(
            model, config=settings, use_safetensors=True, output_loading_info=True
        )
    except Exception as error:
        raise InputError(
            f"'{model}' has no model.safetensors that can be read. Pickled weights can run code, "
            "so they are not loaded: convert them, and give the folder as network.model."
        ) from error
    finally:
        transformers.logging.set_verbosity(verbosity)
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"'{model}' lacks weights, such as {missing[0]}. Use a whole checkpoint.")
    return encoder.train()
