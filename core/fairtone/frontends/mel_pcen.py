"""The mel filters with PCEN in place of the logarithm."""

from fairtone.frontends.mel import Mel


class MelPcen(Mel):
    _default_compression = "pcen"
