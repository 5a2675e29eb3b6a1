"""The mel spectrogram: the baseline that the other front-ends are compared with."""

from fairtone.frontends.scales import MEL
from fairtone.frontends.triangular import TriangularBank


class Mel(TriangularBank):
    _scale = MEL
    _default_bands = 40
