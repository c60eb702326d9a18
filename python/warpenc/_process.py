"""What belongs to the whole process."""

import numbers
import os

from warpenc import _native

# A smaller number was meant in another unit.
_LEAST_BUDGET = 1_000_000

_has_encoded = False
_is_forked = False


def _note_fork() -> None:
    global _is_forked
    _is_forked = _has_encoded


os.register_at_fork(after_in_child=_note_fork)


def check_process(*, encodes: bool = False) -> None:
    global _has_encoded
    if _is_forked:
        raise RuntimeError(
            "this process was forked after warpenc had been used, and neither CUDA nor threads survive a fork: "
            "use the 'spawn' start method of multiprocessing"
        )
    _has_encoded |= encodes


def release_memory() -> int:
    """Frees the GPU and host memory that closed encoders left for the next ones, and returns how many bytes it was."""
    check_process()
    return _native.trim()


def set_memory_budget(size: float | None) -> None:
    """Limits the memory that this process's encoders take on each device. One that does not fit waits its turn.

    Args:
        size: In bytes, as in 2e9. None is the default, which leaves a model at least half of the free memory, and grows
            where waiting cannot help. A budget that you set never grows: such an encoder raises `OutOfMemoryError`.
    """
    check_process()
    if size is not None and not (isinstance(size, numbers.Real) and _LEAST_BUDGET <= size < 2**63):
        raise ValueError(f"the memory budget {size!r} is not allowed: use bytes from 1e6 on, as in 2e9, or None")
    _native.set_memory_budget(int(size or 0))
