"""Triangles on the ERB-rate scale, which is finer than mel at low frequencies."""

from fairtone.frontends.scales import ERB
from fairtone.frontends.triangular import TriangularBank


class Erb(TriangularBank):
    _scale = ERB
    _default_bands = 32
