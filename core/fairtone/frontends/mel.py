"""The mel spectrogram: the baseline that the other front-ends are compared with."""

from fairtone.frontends.scales import MEL
from fairtone.frontends.triangular import TriangularBank


class Mel(TriangularBank):
    scale = MEL
    default_bands = 40
