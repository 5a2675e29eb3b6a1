"""Fairtone: whom an audio model fails, why, and what fixes that at what cost.

The names in ``__all__`` and those of ``fairtone.mitigation``, with ``fairtone.frontends.create``,
are the public interface. Every other module is internal and may change. Names load on first use,
so that importing stays quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fairtone.errors import InputError

if TYPE_CHECKING:
    from fairtone import frontends, mitigation
    from fairtone.auditing.audit import audit
    from fairtone.auditing.explain import explain
    from fairtone.auditing.repair import repair
    from fairtone.auditing.result import Result
    from fairtone.auditing.table import gaps
    from fairtone.io.audio import Audio, load_audio
    from fairtone.io.notes import Notes
    from fairtone.models.loading import load_repair
    from fairtone.models.transcription.transcriber import transcribe

__all__ = [
    "Audio",
    "InputError",
    "Notes",
    "Result",
    "audit",
    "explain",
    "frontends",
    "gaps",
    "load_audio",
    "load_repair",
    "mitigation",
    "repair",
    "transcribe",
]

_MODULE_OF = {
    "Audio": "fairtone.io.audio",
    "Notes": "fairtone.io.notes",
    "Result": "fairtone.auditing.result",
    "audit": "fairtone.auditing.audit",
    "explain": "fairtone.auditing.explain",
    "gaps": "fairtone.auditing.table",
    "load_audio": "fairtone.io.audio",
    "load_repair": "fairtone.models.loading",
    "repair": "fairtone.auditing.repair",
    "transcribe": "fairtone.models.transcription.transcriber",
}


def __getattr__(name: str) -> Any:
    if name in ("frontends", "mitigation"):
        return import_module(f"fairtone.{name}")
    if name in _MODULE_OF:
        return getattr(import_module(_MODULE_OF[name]), name)
    raise AttributeError(f"module 'fairtone' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
