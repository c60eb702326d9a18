"""A whole clip in one call."""

from __future__ import annotations

from typing import TYPE_CHECKING, overload

from warpenc._formats import Metadata
from warpenc._marks import Messages, Times
from warpenc._options import Options
from warpenc._targets import Destination, Memory
from warpenc._writer import Writer

if TYPE_CHECKING:
    from typing import Unpack


@overload
def encode(
    video: object,
    output: None = None,
    *,
    container: str | None = None,
    audio: object = None,
    sample_rate: int | None = None,
    metadata: Metadata | None = None,
    pts: Times | None = None,
    sei: Messages | None = None,
    **options: Unpack[Options],
) -> bytes: ...
@overload
def encode(
    video: object,
    output: Destination,
    *,
    container: str | None = None,
    audio: object = None,
    sample_rate: int | None = None,
    metadata: Metadata | None = None,
    pts: Times | None = None,
    sei: Messages | None = None,
    **options: Unpack[Options],
) -> None: ...
def encode(
    video: object,
    output: Destination | None = None,
    *,
    container: str | None = None,
    audio: object = None,
    sample_rate: int | None = None,
    metadata: Metadata | None = None,
    pts: Times | None = None,
    sei: Messages | None = None,
    **options: Unpack[Options],
) -> bytes | None:
    """Encodes a clip, on the GPU that holds it if one does.

    Args:
        video: An array with DLPack (PyTorch, CuPy, JAX, NumPy), or a series of frames, PIL images or av.VideoFrames.
        output: A path, or an object with `write`. Without one, the file is returned.
        container: "mp4", "mov", "mkv", "ts", "avi", "h264" or "m4v". By default the extension tells, or else MP4.
        audio: An array of (samples,), (channels, samples) or (samples, channels): int16, or floats from -1 to 1.
        sample_rate: Of the audio.
        metadata: The file's tags, as in {"title": "A cat", "prompt": prompt}.
        pts: The time of each frame, in units of the `timebase` option. By default they follow `fps`.
        sei: For each frame a `Sei`, a list of them or None.
        options: Such as `fps`, `crf`, `layout` and `value_range`. See `Options`.

    Raises:
        TypeError, ValueError: A type, shape or option will not do.
        DeviceError, OutOfMemoryError, OSError: No file is left, and an older one stays.
    """
    memory = Memory()
    sample_rate = None if audio is None else sample_rate
    with Writer(
        memory if output is None else output, container=container, sample_rate=sample_rate, metadata=metadata, **options
    ) as writer:
        writer._write_clip(video, audio, pts, sei)
    return memory.getvalue() if output is None else None
