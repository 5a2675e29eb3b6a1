"""The frame grid: the one place where frames and times are converted."""

from dataclasses import dataclass

import numpy as np

SAMPLE_RATE_HZ = 16_000


@dataclass(frozen=True)
class FrameGrid:
    """Frame ``i`` is centred on sample ``i * hop_samples``, with zeros beyond the audio's ends.

    Times come from sample positions, never from a rounded frame rate, so they cannot drift.
    """

    sample_rate_hz: int
    hop_samples: int

    @property
    def hop_s(self) -> float:
        return self.hop_samples / self.sample_rate_hz

    def frame_count(self, sample_count: int) -> int:
        return 1 + sample_count // self.hop_samples

    def times_s(self, frame_count: int) -> np.ndarray:
        return np.arange(frame_count) * self.hop_samples / self.sample_rate_hz
