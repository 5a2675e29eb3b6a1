"""Small networks with random weights, and checkpoints for them as a hub would hold them."""

import json

import torch
import transformers

from fairtone.models.transcription import configs
from fairtone.models.transcription.networks import build_network

SSL_TYPES = ("wav2vec2", "hubert", "wavlm", "data2vec-audio")
_TINY = {
    "hidden_size": 16,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "intermediate_size": 16,
    "conv_dim": [8] * 7,
    "num_conv_pos_embeddings": 4,
    "num_conv_pos_embedding_groups": 2,
}


def checkpoint(folder, model_type="wav2vec2", **settings):
    config = transformers.AutoConfig.for_model(model_type, **_TINY | settings)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)


def ctc_checkpoint(folder, vocabulary=None, **settings):
    """A recogniser with random weights. ``vocabulary`` may have one for each language."""
    tokens = {"<unk>": 0, "|": 1, "A": 2, "<pad>": 3, "B": 4, "'": 5}
    torch.manual_seed(0)
    config = transformers.Wav2Vec2Config(vocab_size=6, pad_token_id=3, **_TINY | settings)
    transformers.Wav2Vec2ForCTC(config).save_pretrained(folder)
    (folder / "vocab.json").write_text(json.dumps(vocabulary or tokens))
    language = {"target_lang": next(iter(vocabulary))} if vocabulary else {}
    tokenizer = transformers.Wav2Vec2CTCTokenizer(str(folder / "vocab.json"), **language)
    for part in tokenizer, transformers.Wav2Vec2FeatureExtractor():
        part.save_pretrained(folder)
    return str(folder)


def tiny_network(kind, folder):
    """``kind`` is an encoder, a type of self-supervised model, or a front-end."""
    torch.manual_seed(0)
    if kind == "harmonic":
        config = configs.HarmonicConfig(pitch_channels=4, timbre_channels=4, recurrent_units=8)
    elif kind == "efficientnet":
        config = configs.EfficientNetConfig()
    elif kind in SSL_TYPES:
        config = configs.SslConfig(model=checkpoint(folder, kind), layers=2)
    else:
        config = configs.CompactConfig(frontend=kind, width=16)
    return build_network(config).eval()
