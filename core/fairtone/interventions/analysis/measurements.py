"""`interventions.measure`, with each property as an attribute."""

from dataclasses import asdict, make_dataclass
from typing import Any

from fairtone.interventions import catalogue
from fairtone.interventions.measuring import towards
from fairtone.io.audio import Audio


class _Values:
    def __getitem__(self, name: str) -> float:
        return getattr(self, name)

    def towards(self: Any, target: Any, fraction: float) -> Any:
        return Measurements(**towards(asdict(self), target, fraction))


Measurements: Any = make_dataclass("Measurements", catalogue.PROPERTIES, bases=(_Values,))


def measure(audio: Audio) -> Any:
    return Measurements(**catalogue.measure(audio))
