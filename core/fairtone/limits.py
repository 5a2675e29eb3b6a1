"""How much Fairtone takes in. Each limit is above what people bring, and below what exhausts a PC.

docs/limits.md states them. The limit on uploads is Streamlit's, in .streamlit/config.toml.
"""

from contextlib import suppress
from pathlib import Path

from fairtone.errors import InputError
from fairtone.io.files import Source, read_bytes

MAX_RECORDING_S = 4 * 3600
# All the recordings that the app holds.
MAX_HELD_S = 8 * 3600
# All the files that it keeps on disk, apart from corpora and audits.
MAX_HELD_BYTES = 4 * 10**9
MAX_TABLE_BYTES = 10**9
MAX_TABLE_ROWS = 5_000_000
MAX_TABLE_CELLS = 50_000_000
MAX_MIDI_BYTES = 10 * 10**6
MAX_UNPACKED_BYTES = 20 * 10**9
MAX_ZIPPED_FILES = 500_000
# Decoded corpora on disk: about 200 hours.
MAX_CACHE_BYTES = 50 * 10**9


def check_size(size_bytes: int, limit_bytes: int, what: str, fix: str) -> None:
    """Refuse a size, in a sentence that starts with ``what``, such as "a.zip unpacks to"."""
    if size_bytes > limit_bytes:
        raise InputError(
            f"{what} {size_bytes / 1e6:,.0f} MB, over the limit of {limit_bytes / 1e6:,.0f} MB. "
            f"{fix}"
        )


def check_count(count: int, limit: int, things: str, name: str, fix: str) -> None:
    if count > limit:
        raise InputError(f"{name} has more {things} than the limit of {limit:,}. {fix}")


def read_within(source: Source, name: str, limit_bytes: int, fix: str) -> bytes:
    """Read a file, unless its size alone refuses it."""
    with suppress(OSError):
        size_bytes = len(source) if isinstance(source, bytes) else Path(source).stat().st_size
        check_size(size_bytes, limit_bytes, f"{name} takes", fix)
    return read_bytes(source, name)
