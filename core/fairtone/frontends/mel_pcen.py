"""The mel filters with PCEN in place of the logarithm."""

from fairtone.frontends.mel import Mel


class MelPcen(Mel):
    default_compression = "pcen"
