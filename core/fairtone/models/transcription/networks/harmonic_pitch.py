"""The pitch estimator. It scores every candidate pitch with the same weights.

A candidate's inputs are the spectrum at fixed ratios of its frequency, so what is learned from one
voice holds for higher and lower voices.
"""

import math

import torch
from torch import Tensor, nn

from fairtone.models.transcription.networks.harmonic_tracker import VoiceTracker
from fairtone.models.transcription.spectra import BINS_PER_SEMITONE, SPECTRUM_RANGE, PitchRange

# For each feature map, these are the harmonics, and the ratios between them that rule out an error
# of an octave or a fifth.
_RATIOS = (
    (1 / 2, 2 / 3, 1, 4 / 3, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 5.5, 6, 6.5, 7, 8, 9, 10),
    (1 / 2, 1, 1.5, 2, 2.5, 3, 4, 5),
    (1 / 3, 1 / 2, 1, 2, 3),
)
# A network with a tracker has a fourth map, of what moves in the spectrum.
_MOVING_RATIOS = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8)
_PADDING_BINS = 96
# The taps of this many frames fit in a CPU's cache.
_CACHED_FRAMES = 128
_PEAK_HALF_WIDTH_BINS = 2
_AROUND_FRAMES = 29
_AROUND_SEMITONES = 2.5


class PitchNetwork(nn.Module):
    bins_midi: Tensor
    nearness: Tensor
    taps: Tensor

    def __init__(self, pitch_range: PitchRange, channels: int, tracker_channels: int) -> None:
        super().__init__()
        bins_midi = torch.tensor(pitch_range.bins_midi).float()
        self.register_buffer("bins_midi", bins_midi, persistent=False)
        apart = ((bins_midi[:, None] - bins_midi) / _AROUND_SEMITONES).square().clamp(max=40)
        self.register_buffer("nearness", (-0.5 * apart).softmax(dim=-1), persistent=False)
        lowest = (pitch_range.low_midi - SPECTRUM_RANGE.low_midi) * BINS_PER_SEMITONE
        self.tracker = VoiceTracker(channels, tracker_channels) if tracker_channels else None
        ratios_by_map = (*_RATIOS, _MOVING_RATIOS) if self.tracker else _RATIOS
        taps = [
            (number, _PADDING_BINS + lowest + round(12 * BINS_PER_SEMITONE * math.log2(ratio)))
            for number, ratios in enumerate(ratios_by_map)
            for ratio in ratios
        ]
        self.register_buffer("taps", torch.tensor(taps), persistent=False)
        self.mix = nn.Linear(len(taps), channels)
        self.context = nn.Conv2d(channels, channels, 3, padding=1)
        self.score = nn.Linear(channels, 1)

    def forward(self, spectra: Tensor) -> tuple[Tensor, Tensor]:
        """Return logits (batch, frames, pitches), and features with a last axis of channels."""
        magnitudes = spectra[:, :2]
        below_peak = magnitudes - magnitudes.amax(dim=-1, keepdim=True)
        maps = torch.cat([(below_peak + 3).relu() / 1.5, spectra[:, 2:]], dim=1)
        features = self._features(nn.functional.pad(maps, (_PADDING_BINS, _PADDING_BINS)))
        if self.tracker:
            features = self.tracker(features)
        features = features.permute(0, 2, 3, 1)
        return 4 * self.score(features).squeeze(-1), features

    def _features(self, maps: Tensor) -> Tensor:
        """Mix each candidate's taps, then its neighbours: (batch, channels, frames, pitches)."""
        (batch, _, frames, bins), pitches = maps.shape, len(self.bins_midi)
        # In each frame a tap is one run of bins, so a single gather of rows collects them all.
        runs = maps.flatten().unfold(0, pitches, 1)
        row_starts = torch.arange(0, maps.numel(), bins, device=maps.device).view(maps.shape[:3])
        starts = row_starts.transpose(0, 1)[self.taps[:, 0]] + self.taps[:, 1, None, None]

        def mixed(piece: Tensor) -> Tensor:
            taps = runs.index_select(0, piece.flatten()).view(len(self.taps), -1)
            channels = self.mix(taps.T).relu_().view(*piece.shape[1:], pitches, -1)
            return self.context(channels.permute(0, 3, 1, 2)).relu_()

        if torch.is_grad_enabled() or not maps.is_cpu:
            return mixed(starts)
        features = maps.new_empty(batch, frames, pitches, self.mix.out_features).permute(
            0, 3, 1, 2
        )
        for start in range(0, frames, _CACHED_FRAMES):
            first, end = max(start - 1, 0), start + _CACHED_FRAMES
            piece = mixed(starts[..., first : end + 1])
            features[:, :, start:end] = piece[:, :, start - first : end - first]
        return features

    def peak(self, logits: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the likeliest bin, the fractional MIDI pitch there, and its probability.

        A rough voice repeats every second cycle, so for moments it seems an octave lower. The
        choice is therefore biased towards the pitches of the surrounding frames.
        """
        probabilities = logits.softmax(dim=-1)
        around = (probabilities.square() @ self.nearness).mT
        for _ in range(2):
            around = nn.functional.avg_pool1d(around, _AROUND_FRAMES, 1, _AROUND_FRAMES // 2)
        best = (logits + 2 * (around.mT + 1e-4).log()).argmax(dim=-1, keepdim=True)
        reach = _PEAK_HALF_WIDTH_BINS
        wanted = best + torch.arange(-reach, reach + 1, device=best.device)
        near = wanted.clamp(0, logits.shape[-1] - 1)
        shares = logits.gather(-1, near).where(near == wanted, -math.inf).softmax(dim=-1)
        certainty = (probabilities.gather(-1, near) * (near == wanted)).sum(dim=-1)
        return best, (shares * self.bins_midi[near]).sum(dim=-1), certainty
