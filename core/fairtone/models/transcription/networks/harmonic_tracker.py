"""Telling the voice from instruments, by how each pitch behaves over about a second.

This is a small U-Net over time and pitch. Like the pitch estimator that it corrects, it treats
every register with the same weights.
"""

from itertools import product

from torch import Tensor, nn

from fairtone.models.transcription.networks.convolution import ConvBlock

_DILATIONS_IN_TIME = (1, 2, 4)


class VoiceTracker(nn.Module):
    """Corrects the features of each pitch, (batch, channels, frames, pitches).

    Unless they need a gradient, they are changed in place.
    """

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        middle = 3 * width // 4
        self.to_semitones = ConvBlock(channels, middle, stride=(2, 2))
        self.to_tones = ConvBlock(middle, width, stride=(2, 2))
        self.blocks = nn.ModuleList(
            ConvBlock(width, width, frame_dilation=d) for d in _DILATIONS_IN_TIME
        )
        self.rivals = nn.ModuleList(nn.Conv2d(width, width, 1) for _ in _DILATIONS_IN_TIME)
        self.from_tones = nn.Conv2d(width, middle, 1)
        self.from_semitones = nn.Conv2d(middle, channels, 1, bias=False)
        # A tracker that is added to a trained model must start by changing nothing.
        nn.init.zeros_(self.from_semitones.weight)

    def forward(self, features: Tensor) -> Tensor:
        semitones = self.to_semitones(features)
        tones = self.to_tones(semitones)
        for block, rivals in zip(self.blocks, self.rivals, strict=True):
            # One voice sings one pitch, so each pitch must know of the best one elsewhere.
            best = tones.permute(0, 2, 3, 1).amax(dim=2, keepdim=True).permute(0, 3, 1, 2)
            tones = tones + block(tones + rivals(best))
        semitones = _corrected(semitones, self.from_tones(tones))
        return _corrected(features, self.from_semitones(semitones))


def _corrected(fine: Tensor, coarse: Tensor) -> Tensor:
    """Add each coarse cell to the four fine ones that it covers, which beats upsampling."""
    fine = fine.clone() if fine.requires_grad else fine
    for frame, pitch in product((0, 1), repeat=2):
        cells = fine[..., frame::2, pitch::2]
        cells += coarse[..., : cells.shape[-2], : cells.shape[-1]]
    return fine.relu_()
