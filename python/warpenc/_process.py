"""What belongs to the whole process."""

import os

from warpenc import _native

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
