"""A small encoder for any front-end. It is told nothing about where the bands lie."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairtone import frontends
from fairtone.transcription.configs import CompactConfig
from fairtone.transcription.networks.bands import band_frames
from fairtone.transcription.networks.base import Encoded
from fairtone.transcription.networks.note_head import NoteHeadNetwork

_SPACINGS_FRAMES = (1, 2, 4)


class CompactNetwork(NoteHeadNetwork):
    chunk_frames = 3000

    def __init__(self, config: CompactConfig) -> None:
        super().__init__(config, width := config.width)
        self.frontend = frontends.create(
            config.frontend, matched=config.matched, bands=config.bands
        )
        self.stem = nn.Sequential(
            nn.Linear(4 * self.frontend.bands, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )
        self.blocks = nn.Sequential(*(_Block(width, n, config.dropout) for n in _SPACINGS_FRAMES))
        self.norm = nn.LayerNorm(width)

    def _encode(self, rows: Sequence[Tensor], hops: Sequence[int], frames: int) -> Encoded:
        bands = band_frames(self.frontend, rows, hops, frames, per_frame=2)
        shape = functional.layer_norm(bands, bands.shape[-1:], eps=1e-3)
        inputs = torch.cat([bands, shape], dim=-1).unflatten(1, (frames, 2)).flatten(2)
        return Encoded(self.norm(self.blocks(self.stem(inputs))))


class _Block(nn.Module):
    def __init__(self, width: int, spacing_frames: int, dropout: float) -> None:
        super().__init__()
        self._spacing = spacing_frames
        self.norm = nn.LayerNorm(width)
        self.mix = nn.Linear(3 * width, width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, features: Tensor) -> Tensor:
        padded = functional.pad(self.norm(features), (0, 0, self._spacing, self._spacing))
        taps = [padded.narrow(1, tap * self._spacing, features.shape[1]) for tap in range(3)]
        return features + self.dropout(self.mix(torch.cat(taps, dim=-1)).relu())
