"""What a recording holds: one singer, or something that a transcriber is not made for.

A small classifier reads the features of a finished network. It fits those weights alone, so it has
a file of its own, which training neither reads nor writes.
"""

from enum import StrEnum
from pathlib import Path

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor, nn

from fairtone.models.networks import stored_weights
from fairtone.models.transcription.networks.base import Encoded, TranscriptionNetwork

WINDOW_FRAMES = 200
_HIDDEN_UNITS = 48
_RIVALS = 2
_RIVAL_DISTANCE_BINS = 3
_SURE_OF_VOICE = 0.8
# A wrong warning is worse than none, so most of the voice must point to it.
_WARNING_SHARE = 0.65


class Content(StrEnum):
    ONE_SINGER = "one singer"
    SPEECH = "speech"
    SEVERAL_SINGERS = "several singers"
    NO_SINGER = "no singer"


class ContentClassifier(nn.Sequential):
    """Maps `content_features` to logits of each `Content`, to be averaged over a window."""

    def __init__(self, feature_size: int) -> None:
        super().__init__(
            nn.Linear(feature_size + _RIVALS + 3, _HIDDEN_UNITS),
            nn.ReLU(),
            nn.Linear(_HIDDEN_UNITS, len(Content)),
        )


def read_classifier(path: Path, network: TranscriptionNetwork) -> ContentClassifier:
    with stored_weights(path) as weights:
        classifier = ContentClassifier(network.feature_size)
        classifier.load_state_dict(weights)
    return classifier


def content_features(encoded: Encoded) -> Tensor:
    """Return the network's features, and the signs of a second voice: rival pitches and leaps."""
    pitch_logits, pitch_midi, certainty = encoded.extras
    rest = pitch_logits - pitch_logits.mean(dim=-1, keepdim=True)
    near = torch.arange(-_RIVAL_DISTANCE_BINS, _RIVAL_DISTANCE_BINS + 1, device=rest.device)
    heights = []
    for _ in range(1 + _RIVALS):
        height, place = rest.max(dim=-1, keepdim=True)
        heights.append(height / 4)
        rest.scatter_(-1, (place + near).clamp(0, rest.shape[-1] - 1), 0)
    leap = pitch_midi.diff(prepend=pitch_midi[:, :1]).abs().clamp(max=3) * certainty
    return torch.cat([encoded.features, *heights, certainty[..., None], leap[..., None]], dim=-1)


def content_of(logits: np.ndarray) -> Content:
    """Judge a recording by its frames' logits, (kinds, frames). Pauses have no say."""
    windows = np.array_split(logits, max(1, round(logits.shape[1] / WINDOW_FRAMES)), axis=1)
    chances = dict(zip(Content, softmax([w.mean(axis=1) for w in windows], axis=1).T, strict=True))
    voice = 1 - chances[Content.NO_SINGER]
    if voice.max() < _SURE_OF_VOICE and voice.mean() < 1 - _WARNING_SHARE:
        return Content.NO_SINGER
    for kind in (Content.SPEECH, Content.SEVERAL_SINGERS):
        if chances[kind].sum() > _WARNING_SHARE * voice.sum():
            return kind
    return Content.ONE_SINGER
