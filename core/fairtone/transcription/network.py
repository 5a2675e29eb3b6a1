"""The transcriber's network: a pitch estimator, then a recurrent model of where notes lie."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from fairtone.transcription.pitch_network import PitchNetwork
from fairtone.transcription.spectra import PitchRange

_STEP_SPANS_FRAMES = (1, 2, 4, 8)
# The timbre branch reads semitones from 55 Hz up.
_TIMBRE_BINS = slice(18, None)


@dataclass(frozen=True)
class NetworkConfig:
    low_midi: int = 30
    high_midi: int = 96
    pitch_channels: int = 16
    timbre_channels: int = 48
    recurrent_units: int = 96

    @property
    def pitch_range(self) -> PitchRange:
        return PitchRange(self.low_midi, self.high_midi)


class Outputs(NamedTuple):
    """Each is (batch, frames), except ``pitch_logits``, which is (batch, frames, pitches)."""

    onset_logits: Tensor
    active_logits: Tensor
    voiced_logits: Tensor
    pitch_logits: Tensor
    pitch_midi: Tensor
    pitch_certainty: Tensor


class NoteNetwork(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.pitch = PitchNetwork(config.pitch_range, config.pitch_channels)
        width, units = config.timbre_channels, config.recurrent_units
        self.timbre = nn.Sequential(
            _halve_bands(2, width // 2),
            _halve_bands(width // 2, width),
            _halve_bands(width, width),
            _halve_bands(width, width),
        )
        self.timbre_summary = nn.Sequential(nn.Linear(6 * width, 96), nn.ReLU())
        contour_width = 2 * len(_STEP_SPANS_FRAMES) + 2 + config.pitch_channels
        self.contour = nn.Sequential(
            nn.BatchNorm1d(contour_width), nn.Conv1d(contour_width, 64, 5, padding=2), nn.ReLU()
        )
        self.dropout = nn.Dropout(0.15)
        self.recurrent = nn.LSTM(96 + 64, units, 2, batch_first=True, bidirectional=True)
        self.head = nn.Linear(2 * units, 3)

    def forward(self, spectra: Tensor) -> Outputs:
        """Run on what `Spectra` makes of samples at unit `recording_level`."""
        pitch_logits, pitch_features = self.pitch(spectra)
        # Half precision cannot hold a pitch to the cent.
        pitch_logits = pitch_logits.float()
        # Pitch is learned from pitch labels alone, so that note errors cannot bend it.
        with torch.no_grad(), torch.autocast(spectra.device.type, enabled=False):
            best, pitch_midi, certainty = self.pitch.peak(pitch_logits)
            strength = pitch_logits.take_along_dim(best, dim=-1)
            at_peak = pitch_features.take_along_dim(best[..., None], dim=2).squeeze(2)
            contour = torch.cat(
                [_pitch_steps(pitch_midi, certainty), certainty[..., None], strength, at_peak], -1
            )
            bands = nn.functional.avg_pool2d(spectra[:, :2, :, _TIMBRE_BINS], (1, 2)) + 2
            bands = bands.contiguous(memory_format=torch.channels_last)

        timbre = self.timbre_summary(self.timbre(bands).permute(0, 2, 3, 1).flatten(2))
        features = torch.cat([timbre, self.contour(contour.mT).mT], dim=-1)
        onset, active, voiced = self.head(self.recurrent(self.dropout(features))[0]).unbind(-1)
        return Outputs(onset, active, voiced, pitch_logits, pitch_midi, certainty)


def _halve_bands(channels_in: int, channels_out: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(channels_in, channels_out, 3, stride=(1, 2), padding=1, bias=False),
        nn.BatchNorm2d(channels_out),
        nn.ReLU(inplace=True),
    )


def _pitch_steps(pitch_midi: Tensor, certainty: Tensor) -> Tensor:
    """Compare the mean pitch after each frame with the mean before it, over several spans.

    Only differences come out, so a bass and a soprano who sing one tune look alike.
    """
    weight = certainty**4 + 1e-4
    frames = pitch_midi.shape[-1]
    steps = []
    for span in _STEP_SPANS_FRAMES:
        padded = nn.functional.pad(torch.stack([weight * pitch_midi, weight], 1), (span, span))
        total, mass = nn.functional.avg_pool1d(padded, span, stride=1).unbind(1)
        mean = total / mass.clamp(min=1e-9)
        step = torch.tanh((mean[:, -frames:] - mean[:, :frames]) / 1.5)
        step = step * torch.minimum(mass[:, -frames:], mass[:, :frames]).sqrt()
        steps += [step, step.abs()]
    return torch.stack(steps, dim=-1)
