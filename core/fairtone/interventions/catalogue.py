"""The interventions by name. Each one listed here is tried by `explain`."""

from dataclasses import astuple, fields

from fairtone.errors import InputError, suggest
from fairtone.interventions.bandwidth import Bandwidth
from fairtone.interventions.base import Chain, Intervention, PropertyChange, Unchanged
from fairtone.interventions.formants import Formants
from fairtone.interventions.level import Level
from fairtone.interventions.noise import Noise
from fairtone.interventions.pitch import Pitch
from fairtone.interventions.tempo import Tempo
from fairtone.interventions.voice import Voice

INTERVENTIONS: dict[str, type[PropertyChange]] = {
    "pitch": Pitch,
    "formants": Formants,
    "voice": Voice,
    "tempo": Tempo,
    "level": Level,
    "noise": Noise,
    "bandwidth": Bandwidth,
}


def parse_intervention(text: str) -> PropertyChange:
    """Read a name with its settings in order, such as ``pitch=12`` or ``voice=-10,0.83``."""
    name, _, values = text.partition("=")
    name = name.strip().lower()
    if name not in INTERVENTIONS:
        raise InputError(f"There is no intervention '{name}'. {suggest(name, INTERVENTIONS)}")
    kind = INTERVENTIONS[name]
    settings = [field.name.upper() for field in fields(kind)]  # type: ignore[arg-type]
    try:
        numbers = [float(value) for value in values.split(",")]
    except ValueError:
        numbers = []
    if len(numbers) != len(settings):
        raise InputError(f"Cannot read '{text}'. Write {name}={','.join(settings)}, with numbers.")
    return kind(*numbers)


def parse_condition(text: str) -> Intervention:
    """Read ``original``, ``control``, or changes that are joined by `` + ``."""
    if text in ("original", "control"):
        return Unchanged() if text == "original" else Voice()
    return Chain(tuple(map(parse_intervention, text.split(" + "))))


def intervention_text(change: PropertyChange, digits: int = 6) -> str:
    """Write a change as `parse_intervention` reads it."""
    name = next(name for name, kind in INTERVENTIONS.items() if isinstance(change, kind))
    settings = astuple(change)  # type: ignore[call-overload]
    rounded = (float(f"{value:.{digits}g}") for value in settings)
    return f"{name}={','.join(f'{value:zg}' for value in rounded)}"
