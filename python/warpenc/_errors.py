"""What the library's failures and warnings become."""

import errno
import os
import sys
import warnings
from collections.abc import Mapping
from typing import Any


class DeviceError(RuntimeError):
    """The GPU that was asked for, or that holds the frames, is missing or has failed."""


class OutOfMemoryError(MemoryError):
    """GPU, pinned or host memory ran out. All that warpenc could free has been freed, so a new try may succeed."""


class BatchError(Exception):
    """Some clips failed. All the others are finished.

    Attributes:
        errors: The cause for each that failed, by its index, or for a `CameraWriter` by (camera, episode).
        results: Of `encode_many` without outputs: each clip's file in order, with None for those that failed.
    """

    def __init__(self, errors: Mapping[Any, Exception], results: list[bytes | None] | None = None) -> None:
        super().__init__(errors, results)
        self.errors = dict(sorted(errors.items()))
        self.results = results
        self.__cause__ = next(iter(self.errors.values()))

    def __str__(self) -> str:
        key, error = next(iter(self.errors.items()))
        name = "episode {1} of camera {0}".format(*key) if isinstance(key, tuple) else f"clip {key}"
        others = f" and {len(self.errors) - 1} more" if len(self.errors) > 1 else ""
        return f"{name}{others} failed, and the rest are finished: {error}"


class WarpencWarning(UserWarning):
    """The video was encoded, but not quite as it was asked for."""


def of_status(status: int, message: str) -> Exception:
    """For a `warpenc_status`."""
    types = {-1: ValueError, -2: ValueError, -3: ValueError, -4: DeviceError, -5: OutOfMemoryError, -7: OSError}
    error: Exception = types.get(status, RuntimeError)(message)
    return error


def of_errno(number: int, message: str) -> Exception:
    return OSError(number, message)


def of_libav_code(code: int, message: str) -> Exception:
    """libav passes on the system's errors as negative numbers."""
    return OSError(-code, message) if -code in errno.errorcode and -code != errno.EINVAL else RuntimeError(message)


def of_refusal(remedy: int, message: str) -> Exception:
    """For a `media::Remedy`."""
    if remedy == 0:
        return OSError(errno.EEXIST, f"{message}: give overwrite=True to replace it")
    advice = {1: ": give input_size and fps", 2: ", so fps does not apply to it", 3: " without scale or crop"}
    return ValueError(message + advice.get(remedy, ""))


def named(error: OSError, name: str) -> OSError:
    """The same failure of the system, under the name that the caller gave the file."""
    return error if error.errno is None else OSError(error.errno, os.strerror(error.errno), name)


def warn(message: str) -> None:
    """From the caller's line."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in ("warpenc", "contextlib"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, WarpencWarning, stacklevel=level)
