"""Many clips side by side."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence, Sized
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, overload

from warpenc._arrays import is_array
from warpenc._frames import Frames
from warpenc._options import Options, writes_pass_file
from warpenc._sound import Sound
from warpenc._targets import Destination, Memory, check_distinct
from warpenc._writer import Writer

if TYPE_CHECKING:
    from typing import Self, Unpack

# So many encoders fill the GPU by themselves, and their streams would only hold each other up in its queues.
_CROWD = 4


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

    After an error no more clips are started, and the files that were finished stay. Ctrl-C also gives up the clips
    that are in work. Iterators are read in the calling thread, and may give the same buffer again and again.
    """
    if isinstance(outputs, str | os.PathLike):
        raise TypeError("outputs must be a list, with one path for each clip")
    lists = {name: given for name, given in (("outputs", outputs), ("audio", audio)) if given is not None}
    count = len(videos) if isinstance(videos, Sized) else None
    if count is not None:
        _check_lengths(lists, count)
    check_distinct([] if outputs is None else outputs)
    if min(workers, workers if count is None else count) >= _CROWD and options.get("overlap") is None:
        options["overlap"] = False

    memories: list[Memory] = []
    with _Jobs(workers) as jobs:
        for index, video in enumerate(videos):
            if any(index == len(given) for given in lists.values()):
                _check_lengths(lists, index + 1, "at least ")
            if (count or index + 1) > 1 and writes_pass_file(options):
                raise ValueError("the clips would all write one pass_file: call encode for each, with its own")
            memories.append(Memory())
            waveform = None if audio is None else audio[index]
            jobs.make_room()
            writer = Writer(
                memories[-1] if outputs is None else outputs[index],
                container=container,
                sample_rate=None if waveform is None else sample_rate,
                **options,
            )
            jobs.start(writer, video, waveform, _is_complete(videos) and _is_complete(video))
        _check_lengths(lists, len(memories))
    return [memory.getvalue() for memory in memories] if outputs is None else None


def _check_lengths(lists: Mapping[str, Sized], count: int, bound: str = "") -> None:
    for name, given in lists.items():
        if len(given) < count or (len(given) > count and not bound):
            raise ValueError(f"{name} has {len(given)} items, for {bound}{count} clips: give one for each")


def _is_complete(series: object) -> bool:
    """Whether all of its items exist at once. Any other series may overwrite one to make the next."""
    return isinstance(series, list | tuple) or is_array(series)


class _Jobs:
    """Writers that are being finished on threads."""

    def __init__(self, workers: int) -> None:
        self._pool = ThreadPoolExecutor(workers, "warpenc")
        self._workers = workers
        self._running: set[Future[None]] = set()
        self._writers: set[Writer] = set()

    def make_room(self) -> None:
        """Raises the error of any clip that has failed."""
        timeout = 0 if len(self._running) < self._workers else None
        self._collect(wait(self._running, timeout, FIRST_COMPLETED).done)

    def start(self, writer: Writer, video: object, waveform: object, can_wait: bool) -> None:
        """Arrays are looked at here, since a framework's current stream is that of the calling thread."""
        self._writers.add(writer)
        try:
            clip, sound = writer._read_clip(video), writer._read_sound(waveform)
            if can_wait:
                self._running.add(self._pool.submit(self._finish, writer, list(clip), sound))
            else:
                writer._write(clip, sound)
                self._running.add(self._pool.submit(self._finish, writer, [], None))
        except Exception:
            writer.discard()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *rest: object) -> None:
        try:
            if error_type is None:
                self._collect(wait(self._running).done)
            elif issubclass(error_type, Exception):
                wait(self._running)
        finally:
            writers = self._writers.copy()  # None is left, except after Ctrl-C or an error.
            for writer in writers:
                writer._interrupt()
            self._pool.shutdown()
            for writer in writers:
                writer.discard()

    def _collect(self, jobs: set[Future[None]]) -> None:
        self._running -= jobs
        for job in jobs:
            job.result()

    def _finish(self, writer: Writer, clip: list[Frames], sound: Sound | None) -> None:
        with writer:
            writer._write(clip, sound)
        self._writers.discard(writer)
