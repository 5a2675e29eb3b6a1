"""Analyses kept by a recording's content, since experiments change each clip many times."""

import hashlib
import pickle
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache, cached

from fairtone.io.audio import Audio

_MOST_BYTES = 16 << 20
_results: LRUCache[Any, Any] = LRUCache(_MOST_BYTES, lambda result: len(pickle.dumps(result)))
_lock = threading.Lock()

Analysis = TypeVar("Analysis")


def remembered(analyse: Callable[[Audio], Analysis]) -> Callable[[Audio], Analysis]:
    """Callers share the result, so they must not change it."""

    def key(audio: Audio) -> tuple[str, bytes]:
        return analyse.__name__, hashlib.sha1(np.ascontiguousarray(audio.samples).data).digest()

    return cached(_results, key, _lock)(analyse)


def forget_analyses() -> None:
    """Call this before timing anything that analyses audio."""
    with _lock:
        _results.clear()
