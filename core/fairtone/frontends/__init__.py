"""Eight audio front-ends behind one interface. Torch loads only when one is created."""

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
    "dual": ("Dual", "Dual"),
}

LABELS = {name: label for name, (label, _) in _FRONTENDS.items()}


def create(name: str, **options: Any) -> "Frontend":
    """Create an audio front-end: a torch module that turns waveforms into features.

    The module maps audio in [-1, 1], of shape (batch, samples), to features of shape
    (batch, bands, frames). It gives ``1 + samples // hop_length`` frames, with frame ``i`` centred
    on sample ``i * hop_length``. It runs on any device, gradients reach its input and its
    parameters, and it passes ``torch.export`` and ``torch.compile(fullgraph=True)``.

    Parameters
    ----------
    name : str
        One of ``mel``, ``erb``, ``bark``, ``cqt``, ``leaf``, ``sincnet``, ``mel_pcen`` and
        ``dual``. ``leaf`` and ``sincnet`` have learnable filters.
    bands : int, optional
        The number of filters, from 1 to 1024. The default is the front-end's published number.
    fmin_hz, fmax_hz : float, optional
        The range that the filters cover. The default is the front-end's published range.
    sample_rate_hz : int, default 16000
        The sample rate of the audio, from 4000 to 192000.
    hop_length, win_length : int, optional
        The hop and the window in samples, as in torchaudio. The defaults are 10 ms and 25 ms.
        ``cqt`` has a window for each band, and takes no ``win_length``.
    n_fft : int, optional
        For ``mel``, ``erb``, ``bark`` and ``mel_pcen``. The default is the power of two that holds
        the window, or a larger one if narrow filters need it.
    compression : {"log", "pcen"}, optional
        The logarithm, or per-channel energy normalisation (PCEN). The default is ``"pcen"`` for
        ``leaf`` and ``mel_pcen``, and ``"log"`` for the others.
    matched : bool, default False
        Change the defaults to 40 bands from 60 Hz to 97.5% of the Nyquist frequency, with log
        compression, so that front-ends differ only in their filters. ``mel_pcen`` keeps its PCEN,
        and no matched front-end learns its PCEN.
    bins_per_octave : float, default 12
        For ``cqt`` only. It cannot be given with ``matched``, or with both ``bands`` and
        ``fmax_hz``, since those determine it.
    reference : bool, default False
        Compute the slow, plain form that the fast one is tested against. It has the same
        ``state_dict``.

    Returns
    -------
    torch.nn.Module
        The front-end. It also has these attributes:

        - ``bands``: the number of filters.
        - ``center_hz``: their centre frequencies, of shape (bands,).
        - ``grid``: the sample rate and the hop, with ``times_s(frame_count)`` for frame times.
        - ``energies(audio)``: each band's mean square before compression.
        - ``compression``: the module that turns those energies into features.
        - ``power_response(frequency_hz)``: each filter's response, (bands, frequencies).
        - ``reach_samples``: how many samples on each side of a frame's centre can affect it.

    Raises
    ------
    fairtone.InputError
        If the name or an option is unknown, an option is out of range, or a filter would be empty.

    Examples
    --------
    >>> import torch
    >>> import fairtone
    >>> frontend = fairtone.frontends.create("erb", bands=40)
    >>> frontend(torch.zeros(2, 16000)).shape
    torch.Size([2, 40, 101])
    """
    check_name(name)
    kind = getattr(import_module(f"{__name__}.{name}"), _FRONTENDS[name][1])
    return kind(kind._options_type.parse(name, options))


def check_name(name: str) -> str:
    """Return a front-end's name, or raise InputError with the nearest valid one."""
    if not isinstance(name, str) or name not in _FRONTENDS:
        advice = suggest(str(name).lower(), _FRONTENDS)
        raise InputError(f"There is no front-end named {name!r}. {advice}")
    return name
