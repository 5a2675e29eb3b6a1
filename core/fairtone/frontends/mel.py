"""The mel spectrogram: the baseline that the other front-ends are compared with."""

from torch import Tensor

from fairtone.frontends.scales import MEL
from fairtone.frontends.triangular import TriangularBank


class Mel(TriangularBank):
    _scale = MEL
    _default_bands = 40

    def _plain_weights(self) -> Tensor:
        from torchaudio.functional import melscale_fbanks

        fmin_hz, fmax_hz = self._points_hz[[0, -1]]
        filters = melscale_fbanks(
            len(self._bin_hz), fmin_hz, fmax_hz, self.bands, self.grid.sample_rate_hz
        )
        return self._gain * filters.T.to(self._weights.device)
