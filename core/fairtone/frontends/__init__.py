"""Seven audio front-ends behind one interface. Torch loads only when one is created."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fairtone.errors import InputError, suggest

if TYPE_CHECKING:
    from fairtone.frontends.base import Frontend

__all__ = ["LABELS", "create"]

# Name: (label, class). The class lives in the module of that name.
_FRONTENDS = {
    "mel": ("Mel", "Mel"),
    "erb": ("ERB", "Erb"),
    "bark": ("Bark", "Bark"),
    "cqt": ("CQT", "Cqt"),
    "leaf": ("LEAF", "Leaf"),
    "sincnet": ("SincNet", "SincNet"),
    "mel_pcen": ("Mel + PCEN", "MelPcen"),
}

LABELS = {name: label for name, (label, _) in _FRONTENDS.items()}


def create(name: str, **options: Any) -> "Frontend":
    """Build a torch module that maps (batch, samples) to (batch, bands, frames).

    Parameters
    ----------
    name
        One of ``mel``, ``erb``, ``bark``, ``cqt``, ``leaf``, ``sincnet`` and ``mel_pcen``.
    bands, fmin_hz, fmax_hz
        The number of filters and the range that they cover. Each bank has its own defaults.
    sample_rate_hz
        The rate of the audio, 16000 by default. The hop is 10 ms and the window 25 ms.
    compression
        ``"log"`` or ``"pcen"``.
    matched
        Default to 40 bands, one range and log compression, whatever the bank. ``mel_pcen`` keeps
        PCEN, since that is all that sets it apart from ``mel``. No matched bank learns its PCEN.
    bins_per_octave
        For ``cqt`` only, 12 by default.
    reference
        Compute the plain, slow form that the fast one is tested against.

    Examples
    --------
    >>> import torch
    >>> create("erb", bands=40)(torch.zeros(2, 16000)).shape
    torch.Size([2, 40, 101])
    """
    if not isinstance(name, str) or name not in _FRONTENDS:
        advice = suggest(str(name).lower(), _FRONTENDS)
        raise InputError(f"There is no front-end named {name!r}. {advice}")
    kind = getattr(import_module(f"{__name__}.{name}"), _FRONTENDS[name][1])
    return kind(kind._options_type.parse(name, options))
