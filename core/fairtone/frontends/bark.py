"""Triangles on the Bark scale of critical bands."""

from fairtone.frontends.scales import BARK
from fairtone.frontends.triangular import TriangularBank


class Bark(TriangularBank):
    _scale = BARK
    _default_bands = 24
