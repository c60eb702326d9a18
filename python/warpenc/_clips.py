"""Whole clips in one call."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, overload

from warpenc._arrays import array_of, arrays_of, is_array
from warpenc._options import Options
from warpenc._output import Destination
from warpenc._sound import sound_of
from warpenc._writer import Writer

if TYPE_CHECKING:
    from typing import Unpack

# So many encoders fill the GPU by themselves, and their streams would only hold each other up in its queues.
_CROWD = 4


@overload
def encode(
    video: object,
    output: None = None,
    *,
    container: str | None = None,
    audio: object = None,
    sample_rate: int | None = None,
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
    **options: Unpack[Options],
) -> None: ...
def encode(
    video: object,
    output: Destination | None = None,
    *,
    container: str | None = None,
    audio: object = None,
    sample_rate: int | None = None,
    **options: Unpack[Options],
) -> bytes | None:
    """Encodes a clip, on the GPU that holds it if one does.

    Args:
        video: An array with DLPack (PyTorch, CuPy, JAX, NumPy), or a list or iterator of frames or PIL images.
        output: A path, or an object with `write`. Without one, the file is returned.
        container: "mp4", "mov", "mkv", "ts", "avi", "h264" or "m4v". By default the extension tells, or else MP4.
        audio: An array of (samples,), (channels, samples) or (samples, channels): int16, or floats from -1 to 1.
        sample_rate: Of the audio.
        options: Such as `fps`, `crf`, `layout` and `value_range`. See `Options`.

    Raises:
        TypeError, ValueError: A type, shape or option will not do.
        DeviceError, OutOfMemoryError, OSError: No file is left, and an older one stays.
    """
    memory = io.BytesIO()
    sample_rate = None if audio is None else sample_rate
    with Writer(
        memory if output is None else output, container=container, sample_rate=sample_rate, **options
    ) as writer:
        writer._write(video, audio, pts=None, duration=None, keyframe=False, is_whole_video=True)
    return memory.getvalue() if output is None else None


@overload
def encode_many(
    videos: Iterable[object],
    outputs: None = None,
    *,
    container: str | None = None,
    audio: Sequence[object] | None = None,
    sample_rate: int | None = None,
    workers: int = ...,
    **options: Unpack[Options],
) -> list[bytes]: ...
@overload
def encode_many(
    videos: Iterable[object],
    outputs: Sequence[Destination],
    *,
    container: str | None = None,
    audio: Sequence[object] | None = None,
    sample_rate: int | None = None,
    workers: int = ...,
    **options: Unpack[Options],
) -> None: ...
def encode_many(
    videos: Iterable[object],
    outputs: Sequence[Destination] | None = None,
    *,
    container: str | None = None,
    audio: Sequence[object] | None = None,
    sample_rate: int | None = None,
    workers: int = 6,
    **options: Unpack[Options],
) -> list[bytes] | None:
    """Encodes clips side by side, each as `encode` would. It is several times faster for small ones.

    Args:
        videos: The clips, or an array whose first axis counts them. `layout` is that of one clip.
        outputs: One for each clip. Without them, the files are returned in order.
        audio: One waveform, or None, for each clip.
        workers: How many clips are in work at once. Each takes GPU memory.

    After an error no more clips are started, and the files that were finished stay.
    """
    if isinstance(outputs, str | os.PathLike):
        raise TypeError("outputs must be a list, with one path for each clip")
    # Each array meets its stream here, since a framework's current stream is that of the calling thread.
    clips = [array_of(video) if is_array(video) else list(arrays_of(video)) for video in videos]
    for name, given in (("outputs", outputs), ("audio", audio)):
        if given is not None and len(given) != len(clips):
            raise ValueError(f"{name} has {len(given)} items, for {len(clips)} clips: give one for each")
    sounds = [None if audio is None or audio[i] is None else sound_of(audio[i], None) for i in range(len(clips))]
    if min(workers, len(clips)) >= _CROWD and options.get("overlap") is None:
        options["overlap"] = False
    memories = [io.BytesIO() for _ in clips]
    pool = ThreadPoolExecutor(workers, "warpenc")
    try:
        jobs = [
            pool.submit(
                lambda clip, output, sound: encode(
                    clip, output, container=container, audio=sound, sample_rate=sample_rate, **options
                ),
                *job,
            )
            for job in zip(clips, memories if outputs is None else outputs, sounds, strict=True)
        ]
        for job in jobs:
            job.result()
    finally:
        pool.shutdown(cancel_futures=True)
    return [memory.getvalue() for memory in memories] if outputs is None else None
