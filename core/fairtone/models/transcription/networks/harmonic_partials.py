"""The spectrum at the harmonics of the pitch that was found, where a voice outweighs backing."""

import torch
from torch import Tensor, nn

from fairtone.models.transcription.spectra import BINS_PER_SEMITONE, SPECTRUM_RANGE, PitchRange

# The ratios between the harmonics show how loud the backing is.
_RATIOS = (0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 9, 10, 12, 15, 19)
_MASK_HARMONICS = 24
_MASK_WIDTH_SEMITONES = 0.6


class Partials(nn.Module):
    """Reads `Spectra` at each frame's ``best`` pitch bin, (batch, frames, 1)."""

    level_count = 2 * len(_RATIOS)
    places: Tensor
    masks: Tensor

    def __init__(self, pitch_range: PitchRange) -> None:
        super().__init__()
        pitch_midi, bins_midi = (torch.tensor(r.bins_midi) for r in (pitch_range, SPECTRUM_RANGE))
        ratios_midi = pitch_midi[:, None] + 12 * torch.tensor(_RATIOS).log2()
        places = ((ratios_midi - bins_midi[0]) * BINS_PER_SEMITONE).round().long()
        self.register_buffer("places", places.clamp(0, len(bins_midi) - 1), persistent=False)
        harmonics_midi = pitch_midi[:, None] + 12 * torch.arange(1, _MASK_HARMONICS + 1).log2()
        apart = (harmonics_midi[..., None] - bins_midi).abs().amin(dim=1)
        masks = (1.5 - apart / _MASK_WIDTH_SEMITONES).clamp(0, 1)
        self.register_buffer("masks", masks.float(), persistent=False)

    def levels(self, spectra: Tensor, best: Tensor) -> Tensor:
        """Return the log magnitudes through both windows, (batch, frames, level_count)."""
        places = self.places[best[..., 0]]
        return torch.cat([spectra[:, window].gather(-1, places) for window in (0, 1)], dim=-1)

    def masked(self, spectra: Tensor, best: Tensor, certainty: Tensor) -> Tensor:
        """Return the first map's height above -70 dB at the harmonics, and 0 between them."""
        return (spectra[:, 0] + 3.5).relu() * self.masks[best[..., 0]] * certainty[..., None]
