"""Error messages that say why a run failed and what to change."""

import errno
import re
from collections.abc import Iterator

from fairtone.errors import InputError

_DISK_FULL_CODES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_SMALLER = "Lower batch_size, or choose a smaller model or shorter excerpts"
# Torch raises a plain RuntimeError when the CPU's or an Apple GPU's memory runs out.
_GPU_MEMORY = re.compile(r"(CUDA|MPS|HIP).{0,20}out of memory|CU\w+_STATUS_ALLOC_FAILED")
_MEMORY = re.compile(r"(can't|cannot|could not|not enough|failed to) (allocate|memory)|bad_alloc")
_TORCHAUDIO_MISMATCH = re.compile(r"Could not load .*torchaudio|TorchAudio were compiled with")
_LOST_PEER = re.compile("Connection (closed|reset) by peer|Broken pipe|remote process exited")


def is_disk_full(error: BaseException) -> bool:
    return any(
        getattr(cause, "errno", None) in _DISK_FULL_CODES
        # Libraries in Rust and C++ pass on only the text.
        or "No space left on device" in str(cause)
        for cause in _causes(error)
    )


def is_lost_peer(error: BaseException) -> bool:
    """Return whether the error only reports that another process of the run has ended."""
    return bool(_LOST_PEER.search(str(error)))


def explain(error: BaseException) -> str:
    for cause in _causes(error):
        if _GPU_MEMORY.search(str(cause)):
            return f"The GPU ran out of memory. {_SMALLER}, or set compute.precision to 'bf16'."
        if (
            isinstance(cause, MemoryError)
            or getattr(cause, "errno", None) == errno.ENOMEM
            or _MEMORY.search(str(cause).lower())
        ):
            return f"The machine ran out of memory. {_SMALLER}, or close other programs."
        if _TORCHAUDIO_MISMATCH.search(str(cause)):
            return (
                "The installed torchaudio was not built for this torch. Install both with one "
                "command from https://pytorch.org/get-started/locally/, then resume."
            )
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, SystemExit):
        return f"Its code called sys.exit({error.code!r}) before it had finished (see the log)."
    first_line = str(error).strip().partition("\n")[0]
    return f"It met an unexpected {type(error).__name__}: {first_line} (see the log)."


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
