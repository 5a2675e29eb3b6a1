"""Lowering the sample rate, for filters that need only the bottom of the spectrum."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fairtone.grid import FrameGrid

# The low-pass filter spans this many of its outputs. It is flat to 0.31 of their rate, and 90 dB
# down from 0.69.
_FILTER_OUTPUTS = 16
_FLAT_SHARE = 0.31
_KAISER_BETA = 9.0


class Decimator(nn.Module):
    """Keeps every ``step``-th sample of low-passed audio, multiplied by ``step``.

    The step is the largest that leaves ``highest_hz`` as it is. The first output is centred on
    sample ``reach_samples``, and as many samples at the end give none.
    """

    low_pass: Tensor

    def __init__(self, highest_hz: float, grid: FrameGrid) -> None:
        super().__init__()
        step, flat_hz = 1, _FLAT_SHARE * grid.sample_rate_hz
        while grid.hop_samples % (2 * step) == 0 and highest_hz < flat_hz / (2 * step):
            step *= 2
        self.step, self.reach_samples = step, step * _FILTER_OUTPUTS // 2
        time = np.arange(-self.reach_samples, self.reach_samples + 1)
        taps = np.sinc(time / step) * np.kaiser(len(time), _KAISER_BETA)
        # Each column gives one output. Unlike a convolution, a product keeps float32 on a GPU.
        padded = np.pad(taps, (0, 2 * self.reach_samples - 1))
        columns = [np.roll(padded, step * output) for output in range(_FILTER_OUTPUTS)]
        # Outputs read two runs of samples, with a matrix for each.
        low_pass = torch.tensor(np.stack(columns, axis=1), dtype=torch.float32)
        self.register_buffer("low_pass", low_pass.unflatten(0, (2, -1)), persistent=False)

    def forward(self, audio: Tensor) -> Tensor:
        size = 2 * self.reach_samples
        count = (audio.shape[1] - size) // self.step
        if self.step == 1:
            return audio.narrow(1, self.reach_samples, count)
        if missing := -audio.shape[1] % size:
            audio = functional.pad(audio, (0, missing))
        runs, (first, second) = audio.reshape(-1, size), self.low_pass.to(audio.dtype)
        outputs = runs @ first
        # A clip's last run reads the next clip's first, and is then left out.
        outputs[:-1].addmm_(runs[1:], second)
        return outputs.view(len(audio), -1)[:, :count]
