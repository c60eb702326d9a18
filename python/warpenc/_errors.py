"""What the library's failures and warnings become."""


class DeviceError(RuntimeError):
    """The GPU that was asked for, or that holds the frames, is missing or has failed."""


class OutOfMemoryError(MemoryError):
    """GPU, pinned or host memory ran out. All that warpenc could free has been freed, so a new try may succeed."""


class WarpencWarning(UserWarning):
    """The video was encoded, but not quite as it was asked for."""


def of_status(status: int) -> type[Exception]:
    """For a `warpenc_status`."""
    types = {-1: ValueError, -2: ValueError, -3: ValueError, -4: DeviceError, -5: OutOfMemoryError, -7: OSError}
    return types.get(status, RuntimeError)
