"""The baseline of Wang and Jang (2021): EfficientNet-B0 on 11 frames of a CQT, for each frame."""

from collections.abc import Sequence
from typing import Any

import transformers
from torch import Tensor, nn
from torch.nn import functional

from fairtone import frontends
from fairtone.models.transcription.configs import EfficientNetConfig
from fairtone.models.transcription.networks.bands import band_frames, reach_frames
from fairtone.models.transcription.networks.base import Encoded
from fairtone.models.transcription.networks.note_head import NoteHeadNetwork
from fairtone.pitch import midi_to_hz

_FEATURE_SIZE = 1280
_REACH_FRAMES = 5
# The original has 168 bins from C2, of which the last lies above 8 kHz.
_CQT = {"bands": 167, "bins_per_octave": 24, "fmin_hz": float(midi_to_hz(36))}


class EfficientNetNetwork(NoteHeadNetwork):
    chunk_frames = 400
    context_frames = 20
    gpu_chunks = 2

    def __init__(self, config: EfficientNetConfig) -> None:
        super().__init__(config, _FEATURE_SIZE)
        self.frontend = frontends.create("cqt", **_CQT)
        self.margin_frames = reach_frames(self.frontend) + _REACH_FRAMES
        b0 = transformers.EfficientNetConfig(
            num_channels=1,
            width_coefficient=1.0,
            depth_coefficient=1.0,
            hidden_dim=_FEATURE_SIZE,
            # The library's blocks drop single values, where EfficientNet drops whole examples.
            drop_connect_rate=0.0,
        )
        self.encoder = transformers.EfficientNetModel(b0)
        for module in self.encoder.modules():
            # The library's defaults suit loading weights. They start each layer's gain near zero,
            # and give Keras's momentum to torch, which then keeps only the last batch.
            if isinstance(module, nn.Conv2d | nn.BatchNorm2d):
                module.reset_parameters()
            if isinstance(module, nn.BatchNorm2d):
                module.momentum = 0.1
        # Its padding empties an image under 32 rows high, so each halving rounds up instead.
        self.encoder.embeddings.padding = nn.ZeroPad2d(1)
        for block in self.encoder.encoder.blocks:
            layer: Any = block.depthwise_conv
            layer.depthwise_conv_pad = nn.Identity()
            layer.depthwise_conv.padding = (layer.depthwise_conv.kernel_size[0] // 2,) * 2
        self.dropout = nn.Dropout(config.dropout)

    def encode_excerpts(self, rows: Sequence[Tensor], hops: Sequence[int]) -> Encoded:
        # Each frame is an image of its own, so those of the margins need not be computed.
        bands = band_frames(self.frontend, rows, hops, 1 + len(rows[0]) // hops[0]).mT
        unused = self.margin_frames - _REACH_FRAMES
        return self._encode_patches(bands[..., unused:-unused])

    def _encode(self, rows: Sequence[Tensor], hops: Sequence[int], frames: int) -> Encoded:
        bands = band_frames(self.frontend, rows, hops, frames).mT
        return self._encode_patches(functional.pad(bands, (_REACH_FRAMES,) * 2, mode="replicate"))

    def _encode_patches(self, bands: Tensor) -> Encoded:
        patches = bands.unfold(2, 2 * _REACH_FRAMES + 1, 1).permute(0, 2, 3, 1).flatten(0, 1)
        images = patches[..., None].contiguous().permute(0, 3, 1, 2)
        maps = self.encoder.encoder(self.encoder.embeddings(images)).last_hidden_state
        return Encoded(self.dropout(maps.mean(dim=(2, 3))).unflatten(0, (len(bands), -1)))
