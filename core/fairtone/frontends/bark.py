"""Triangles on the Bark scale of critical bands."""

from fairtone.frontends.scales import BARK
from fairtone.frontends.triangular import TriangularBank


class Bark(TriangularBank):
    scale = BARK
    default_bands = 24
