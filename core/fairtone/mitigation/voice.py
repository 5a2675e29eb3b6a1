"""Changing pitch and formants on the training device.

The voice changer of the interventions is more exact, but runs on the CPU, period by period.
"""

import math
from fractions import Fraction

import torch
from torch import Tensor
from torch.nn import functional

_WINDOW_SAMPLES, _HOP_SAMPLES = 512, 128
# A pitch period is looked for between these lengths, which span 570 Hz to 67 Hz.
_SHORTEST_PERIOD, _LONGEST_PERIOD = 28, 240
# The envelope keeps the cepstrum up to this share of the period, which leaves the harmonics out.
_LIFTER_SHARE = 0.7
_FLOOR_DB, _MAX_GAIN_DB = -70, 30
_NEPERS_PER_DB = 0.1151
# The denominator of a ratio of pitches sets the size of the resampler's kernel.
_LARGEST_DENOMINATOR = 48


def warp_formants(audio: Tensor, ratios: Tensor) -> Tensor:
    """Multiply the formants of each row of ``audio`` by its ratio. Pitch and loudness stay."""
    spectrum = _stft(audio, 2 * _HOP_SAMPLES).mT
    power = spectrum.real.square() + spectrum.imag.square()
    floor = power.amax(dim=-1, keepdim=True) * 10 ** (_FLOOR_DB / 10) + 1e-20
    cepstrum = torch.fft.irfft((power + floor).log() / 2)
    period = cepstrum[..., _SHORTEST_PERIOD:_LONGEST_PERIOD].argmax(dim=-1) + _SHORTEST_PERIOD
    lags = torch.arange(_WINDOW_SAMPLES, device=audio.device)
    is_kept = lags.minimum(_WINDOW_SAMPLES - lags) < _LIFTER_SHARE * period[..., None]
    envelope = torch.fft.rfft(cepstrum * is_kept).real

    last = envelope.shape[-1] - 1
    places = (torch.arange(last + 1, device=audio.device) / ratios[:, None, None]).clamp(max=last)
    below = places.long().clamp(max=last - 1)
    lower, upper = (envelope.gather(2, at.expand_as(envelope)) for at in (below, below + 1))
    limit = _MAX_GAIN_DB * _NEPERS_PER_DB
    gain = (lower.lerp(upper, places - below) - envelope).clamp(-limit, limit).exp()
    before, after = (part.sum(dim=-1, keepdim=True) for part in (power, power * gain.square()))
    gain = gain * (before / (after + 1e-20)).sqrt()
    return _istft((spectrum * gain).mT, 2 * _HOP_SAMPLES, audio.shape[-1])


def reachable_semitones(semitones: float) -> float:
    """Return the shift that `transpose` makes when it is asked for this one."""
    return 12 * math.log2(_pitch_ratio(semitones))


def _pitch_ratio(semitones: float) -> Fraction:
    return Fraction(2 ** (semitones / 12)).limit_denominator(_LARGEST_DENOMINATOR)


def transpose(samples: Tensor, semitones: float) -> Tensor:
    """Move pitch and formants together, and keep the timing, with a phase vocoder."""
    from torchaudio.functional import phase_vocoder, resample

    ratio = _pitch_ratio(semitones)
    if ratio == 1:
        return samples
    spectrum = _stft(samples, _HOP_SAMPLES)
    advance = torch.linspace(0, torch.pi * _HOP_SAMPLES, len(spectrum), device=samples.device)
    slowed = _istft(phase_vocoder(spectrum, 1 / float(ratio), advance[:, None]), _HOP_SAMPLES)
    moved = resample(slowed, ratio.numerator, ratio.denominator)
    moved = functional.pad(moved, (0, len(samples) - len(moved)))
    return moved * (samples.norm() / (moved.norm() + 1e-12))


def _stft(audio: Tensor, hop: int) -> Tensor:
    window = torch.hann_window(_WINDOW_SAMPLES, device=audio.device)
    padded = functional.pad(audio, (0, _WINDOW_SAMPLES))
    return torch.stft(
        padded,
        _WINDOW_SAMPLES,
        hop,
        window=window,
        pad_mode="constant",
        return_complex=True,
    )


def _istft(spectrum: Tensor, hop: int, length: int | None = None) -> Tensor:
    window = torch.hann_window(_WINDOW_SAMPLES, device=spectrum.device)
    return torch.istft(spectrum, _WINDOW_SAMPLES, hop, window=window, length=length)
