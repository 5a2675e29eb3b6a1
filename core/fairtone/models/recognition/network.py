"""The CRNN behind every front-end.

Bands are stretched to one number of rows, so that the back end has the same parameters and the
same cost whatever the front-end. Clips pass through the convolutions laid end to end, so that no
time goes into padding, and a clip's result does not depend on its batch.
"""

import math
from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairtone import frontends
from fairtone.mitigation.domain_independent import DomainIndependentHead
from fairtone.models.recognition.config import PRESETS, CrnnSize, ModelConfig
from fairtone.tasks.base import TEXT

# More than any front-end has by default, so that stretching loses nothing.
_ROWS = 96
_RMS_LEVEL = 0.1
_SILENT_LEVEL = 1e-7
# CTC needs a frame for each character, and fast speech has more than 25 a second.
_FRAMES_PER_SYMBOL = 2


class RecognitionNetwork(nn.Module, ABC):
    """An encoder and a linear head. Output 0 of a text model is CTC's blank."""

    head: DomainIndependentHead
    outputs_per_step = 1

    def forward(
        self, audio: Tensor, lengths: Tensor, groups: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Return logits (batch, steps, outputs), and each clip's steps. A classifier has one."""
        return self.logits(*self.encode(audio, lengths), groups)

    def logits(
        self, features: Tensor, steps: Tensor, groups: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        logits = self.head(features, groups).unflatten(2, (self.outputs_per_step, -1))
        return logits.flatten(1, 2).float(), steps * self.outputs_per_step

    @abstractmethod
    def encode(self, audio: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Return the head's input, (batch, steps, width), and each clip's steps."""

    def _add_head(self, config: ModelConfig, width: int) -> None:
        outputs = (len(config.symbols) + (config.task == TEXT)) * self.outputs_per_step
        self.head = DomainIndependentHead(width, outputs, len(config.heads.groups) or 1)


class CrnnNetwork(RecognitionNetwork):
    def __init__(self, config: ModelConfig, dropout: float = 0) -> None:
        super().__init__()
        shape = PRESETS[config.preset]
        self.backend = Crnn(shape, dropout)
        self._is_text = config.task == TEXT
        self.outputs_per_step = self.backend.stride // _FRAMES_PER_SYMBOL if self._is_text else 1
        self._add_head(config, 2 * shape.recurrent_units)
        self.frontend = frontends.create(config.frontend, **config.frontend_options)

    def encode(self, audio: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        frames = 1 + lengths // self.frontend.grid.hop_samples
        hidden, steps = self.backend(self._features(audio, lengths, frames), frames)
        if self._is_text:
            return hidden, steps
        is_real = length_mask(steps, hidden.shape[1])[..., None]
        total = (hidden.float() * is_real).sum(1, keepdim=True)
        return total / steps[:, None, None], torch.ones_like(steps)

    def _features(self, audio: Tensor, lengths: Tensor, frames: Tensor) -> Tensor:
        """Return all clips' frames in turn, (frames, bands)."""
        with torch.autocast(audio.device.type, enabled=False):
            level = (audio.square().sum(1) / lengths.clamp(min=1)).sqrt()
            audio = audio * (_RMS_LEVEL / level.clamp(min=_SILENT_LEVEL))[:, None]
            if self.training:
                features = self.frontend.compression(self._joined_energies(audio, frames))
            else:
                features = self.frontend(audio)
        return features.mT[length_mask(frames, features.shape[2])]

    def _joined_energies(self, audio: Tensor, frames: Tensor) -> Tensor:
        """Filter the clips as one recording, with more silence between them than a frame hears.

        That halves the cost of LEAF and SincNet on short clips. Their fast forms then round a
        little differently with a clip's place, so only training does it.
        """
        hop = self.frontend.grid.hop_samples
        spans = frames + math.ceil(self.frontend.reach_samples / hop)
        longest = int(spans.max())
        hops = functional.pad(audio, (0, longest * hop - audio.shape[1])).unflatten(1, (-1, hop))
        energies = self.frontend.energies(hops[length_mask(spans, longest)].reshape(1, -1))[0]
        places = _places(spans.cumsum(0) - spans, frames)
        return energies.index_select(1, places.flatten()).unflatten(1, places.shape).movedim(0, 1)


class Crnn(nn.Module):
    def __init__(self, shape: CrnnSize, dropout: float) -> None:
        super().__init__()
        self.stride = math.prod(shape.time_strides)
        self._time_strides = shape.time_strides
        self.standardise = nn.BatchNorm1d(_ROWS, affine=False)
        strides = zip(shape.time_strides, shape.band_strides, strict=True)
        self.convolutions = nn.ModuleList(
            nn.Sequential(nn.Conv2d(old, new, 3, stride, 1, bias=False), nn.BatchNorm2d(new))
            for old, new, stride in zip(
                (1, *shape.channels), shape.channels, strides, strict=False
            )
        )
        width = shape.channels[-1] * _ROWS // math.prod(shape.band_strides)
        units = shape.recurrent_units
        layer = ResidualBiLstm if shape.has_shortcuts else BiLstm
        self.recurrent = nn.ModuleList([layer(width, units), layer(2 * units, units)])
        self.dropout = nn.Dropout(dropout)

    def forward(self, features: Tensor, frames: Tensor) -> tuple[Tensor, Tensor]:
        """From all clips' (frames, bands), return (batch, steps, width) and each clip's steps."""
        rows = functional.interpolate(features[None], _ROWS, mode="linear", align_corners=True)[0]
        steps = -(-frames // self.stride)
        # One empty step after each clip is as far as a 3 × 3 kernel reaches.
        spans = (steps + 1) * self.stride
        is_clip = length_mask(frames, int(spans.max()))[length_mask(spans, int(spans.max()))]
        hidden = rows.new_zeros(len(is_clip), _ROWS).index_put((is_clip,), self.standardise(rows))
        hidden = hidden[None, :, :, None].permute(0, 3, 1, 2)
        for convolution, stride in zip(self.convolutions, self._time_strides, strict=True):
            is_clip = is_clip[::stride]
            hidden = convolution(hidden.to(memory_format=torch.channels_last)).relu_()
            hidden = hidden * is_clip[:, None]
        places = _places((spans.cumsum(0) - spans) // self.stride, steps)
        hidden = hidden[0].permute(1, 2, 0).flatten(1)
        hidden = hidden.index_select(0, places.flatten()).unflatten(0, places.shape)
        for layer in self.recurrent:
            hidden = layer(self.dropout(hidden), steps)
        return self.dropout(hidden), steps


class BiLstm(nn.Module):
    """Each clip's backward pass starts at its own end. Packed sequences are far slower on CPUs."""

    def __init__(self, width: int, units: int) -> None:
        super().__init__()
        self.ahead = nn.LSTM(width, units, batch_first=True)
        self.back = nn.LSTM(width, units, batch_first=True)

    def forward(self, inputs: Tensor, steps: Tensor) -> Tensor:
        count = inputs.shape[1]
        clips = torch.arange(len(steps), device=steps.device)[:, None]
        order = (steps[:, None] - 1 - torch.arange(count, device=steps.device)) % count
        places = (clips * count + order).flatten()

        def mirrored(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, places).unflatten(0, order.shape)

        # Under autocast, cuDNN runs an LSTM in fp16, where its small gradients round to zero.
        with torch.autocast(inputs.device.type, enabled=False):
            ahead, back = self.ahead(inputs.float())[0], self.back(mirrored(inputs.float()))[0]
        return torch.cat([ahead, mirrored(back)], dim=2)


class ResidualBiLstm(BiLstm):
    def __init__(self, width: int, units: int) -> None:
        super().__init__(width, units)
        self.shortcut = nn.Identity() if width == 2 * units else nn.Linear(width, 2 * units)
        self.norm = nn.LayerNorm(2 * units)

    def forward(self, inputs: Tensor, steps: Tensor) -> Tensor:
        return self.norm(super().forward(inputs, steps) + self.shortcut(inputs))


def length_mask(lengths: Tensor, size: int) -> Tensor:
    return torch.arange(size, device=lengths.device) < lengths[:, None]


def _places(starts: Tensor, lengths: Tensor) -> Tensor:
    """Return each clip's places in a joined sequence, padded with its last one."""
    offsets = torch.arange(int(lengths.max()), device=lengths.device)
    return starts[:, None] + torch.minimum(offsets, lengths[:, None] - 1)
