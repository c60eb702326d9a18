"""Many clips side by side."""

from __future__ import annotations

import itertools
import os
import traceback
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping, Sized
from contextlib import closing
from typing import TYPE_CHECKING, Any, NamedTuple, overload

from warpenc import _native
from warpenc._arrays import is_array
from warpenc._claims import Claims, claim_all
from warpenc._errors import BatchError, DeviceError
from warpenc._feed import Feed, give_warnings
from warpenc._formats import Metadata, format_of, plan_of
from warpenc._jobs import Jobs, failure_of
from warpenc._marks import Marks
from warpenc._options import Options
from warpenc._setup import Setup
from warpenc._sound import sound_of
from warpenc._targets import Destination, Stream, check_writable, name_of

if TYPE_CHECKING:
    from typing import Unpack

_MISSING = object()


class Result(NamedTuple):
    """How one clip of `encode_each` ended."""

    index: int  # type: ignore[assignment]
    output: Destination | None
    data: bytes | None
    """The file, of a clip that has no output and did not fail."""
    error: Exception | None


@overload
def encode_many(
    videos: Iterable[object],
    outputs: None = None,
    *,
    container: str | None = None,
    audio: Iterable[object] | None = None,
    sample_rate: int | None = None,
    metadata: Metadata | Iterable[Metadata | None] | None = None,
    workers: int | None = None,
    **options: Unpack[Options],
) -> list[bytes]: ...
@overload
def encode_many(
    videos: Iterable[object],
    outputs: Iterable[Destination],
    *,
    container: str | None = None,
    audio: Iterable[object] | None = None,
    sample_rate: int | None = None,
    metadata: Metadata | Iterable[Metadata | None] | None = None,
    workers: int | None = None,
    **options: Unpack[Options],
) -> None: ...
def encode_many(
    videos: Iterable[object],
    outputs: Iterable[Destination] | None = None,
    *,
    container: str | None = None,
    audio: Iterable[object] | None = None,
    sample_rate: int | None = None,
    metadata: Metadata | Iterable[Metadata | None] | None = None,
    workers: int | None = None,
    **options: Unpack[Options],
) -> list[Any] | None:
    """Encodes clips side by side, each to the bytes that `encode` would give. It is many times faster for small ones.

    Args:
        videos: A list or an iterator of clips, or an array whose first axis counts them. `layout` is that of one clip.
        outputs: One for each clip. Without them, the files are returned in order.
        audio: One waveform, or None, for each clip.
        metadata: One dict for all, or one for each clip.
        workers: How many clips are in work at once. By default it is as many as fill the device.

    Raises:
        BatchError: Some clips failed. It has each one's index and cause, and all the others are finished.
        DeviceError: The GPU is missing or has failed, so no more clips were started.

    Ctrl-C gives up the clips that are in work, and the finished files stay. Iterators are read in the calling thread,
    one clip at a time, and may give the same buffer again and again.
    """
    files: dict[int, bytes | None] = {}
    errors: dict[int, Exception] = {}
    with closing(_Batch(videos, outputs, container, audio, sample_rate, metadata, workers, options).run()) as results:
        for index, _, data, error in results:
            if outputs is None:
                files[index] = data
            if error is not None:
                errors[index] = error
    in_order = [files[index] for index in range(len(files))] if outputs is None else None
    if errors:
        raise BatchError(errors, in_order)
    return in_order


def encode_each(
    videos: Iterable[object],
    outputs: Iterable[Destination] | None = None,
    *,
    container: str | None = None,
    audio: Iterable[object] | None = None,
    sample_rate: int | None = None,
    metadata: Metadata | Iterable[Metadata | None] | None = None,
    workers: int | None = None,
    **options: Unpack[Options],
) -> Generator[Result, None, None]:
    """As `encode_many`, but gives each clip's result as it finishes, with its error if it failed.

    >>> for index, _, data, error in encode_each(generate(), fps=24):
    ...     print(index, error) if error else upload(index, data)

    Clips are started only while the loop runs. Closing the generator gives up those that are in work. The clips of a
    list or an array are read in the background, so leave each unchanged until its result has come.
    """
    return _Batch(videos, outputs, container, audio, sample_rate, metadata, workers, options).run()


class _Clip(NamedTuple):
    position: int
    output: Destination | None
    is_in_place: bool  # The recording writes the output itself.
    recording: _native.Recording


class _Batch:
    def __init__(
        self,
        videos: Iterable[object],
        outputs: Iterable[Destination] | None,
        container: str | None,
        audio: Iterable[object] | None,
        sample_rate: int | None,
        metadata: Metadata | Iterable[Metadata | None] | None,
        workers: int | None,
        options: Options,
    ) -> None:
        if isinstance(outputs, str | os.PathLike):
            raise TypeError("outputs must be a list or an iterator, with one path for each clip")
        self._setup = Setup(options)
        self._setup.check_for_many()
        for_all = metadata if isinstance(metadata, Mapping) else None
        plan_of(format_of(None, container, self._setup.codec), None if audio is None else sample_rate, for_all)
        self._videos, self._container, self._sample_rate = videos, container, sample_rate
        self._series: dict[str, Iterable[Any] | None] = {
            "outputs": outputs,
            "audio": audio,
            "metadata": metadata if for_all is None else itertools.repeat(for_all),
        }
        if isinstance(videos, Sized):
            self._check_count(len(videos))
        self._claims = Claims()
        self._paths = claim_all(outputs) if outputs is not None and isinstance(outputs, Sized) else None
        self._jobs: Jobs[_Clip] = Jobs(workers, gives_up=True)
        self._results: deque[Result] = deque()

    def run(self) -> Generator[Result, None, None]:
        try:
            yield from self._run_all()
        except Exception:  # It is no one clip's, so those in work are still finished.
            while self._jobs or self._results:
                yield from self._collect(waits=True, stops=False)
            raise
        finally:
            self._jobs.close()

    def _run_all(self) -> Iterator[Result]:
        series = {
            name: itertools.repeat(None) if given is None else iter(given) for name, given in self._series.items()
        }
        count, is_complete = 0, _is_complete(self._videos)
        for index, video in enumerate(self._videos):
            count = index + 1
            items: list[Any] = [next(each, _MISSING) for each in series.values()]
            for name, item in zip(series, items, strict=True):
                if item is _MISSING:
                    raise ValueError(f"{name} has {index} items, for at least {count} clips: give one for each")
            if index == 1:
                self._check_pass_file()
            output, waveform, metadata = items
            try:
                self._start(index, video, is_complete and _is_complete(video), output, waveform, metadata)
            except Exception as error:
                traceback.clear_frames(error.__traceback__)  # Else the error would keep the clip's memory.
                self._results.append(Result(index, output, None, error))
            del video, items, waveform
            yield from self._collect(waits=False)
            while self._jobs.is_full:
                yield from self._collect(waits=True)
        self._check_count(count)
        while self._jobs:
            yield from self._collect(waits=True)

    def _check_count(self, count: int) -> None:
        for name, given in self._series.items():
            if isinstance(given, Sized) and len(given) != count:
                raise ValueError(f"{name} has {len(given)} items, for {count} clips: give one for each")
        if count > 1:
            self._check_pass_file()

    def _check_pass_file(self) -> None:
        if self._setup.writes_pass_file:
            raise ValueError("the clips would all write one pass_file: call encode for each, with its own")

    def _start(
        self,
        index: int,
        video: object,
        can_wait: bool,
        output: Destination | None,
        waveform: object,
        metadata: Metadata | None,
    ) -> None:
        """Arrays are looked at here, since a framework's current stream is that of the calling thread."""
        path = None
        if self._series["outputs"] is not None:
            if not isinstance(output, str | os.PathLike):
                check_writable(output)
            assert output is not None
            path = self._claims.claim(output) if self._paths is None else self._paths[index]
            if pass_file := self._setup.settings.get("pass-file"):
                claim_all([output, pass_file])
        format_name = format_of(output, self._container, self._setup.codec)
        plan = plan_of(format_name, None if waveform is None else self._sample_rate, metadata)
        recording = _native.Recording(plan, path)
        feed = Feed(self._setup, recording, name_of(output))
        if waveform is not None:
            recording.add_sound(sound_of(waveform, self._sample_rate))
        waiting = []
        try:
            for frames in feed.read(video, is_whole_video=True):
                if can_wait:
                    feed.admit(frames)
                    waiting.append(frames)
                else:
                    feed.send(frames, Marks())
        except BaseException:
            recording.close()
            raise
        self._jobs.submit(_Clip(index, output, path is not None, recording), recording, feed.opening, waiting)

    def _collect(self, waits: bool, stops: bool = True) -> Iterator[Result]:
        """With `stops`, a failure of the device is raised, since every later clip would meet it too."""
        ended = self._jobs.ended(waits)
        self._results.extend(map(_result_of, ended))
        for clip in ended:
            give_warnings(clip.recording)
        del ended
        while self._results:
            result = self._results.popleft()
            if stops and isinstance(result.error, DeviceError):
                raise result.error
            yield result


def _result_of(clip: _Clip) -> Result:
    index, output, is_in_place, recording = clip
    if recording.has_failed:
        return Result(index, output, None, failure_of(recording, name_of(output)))
    if output is None:
        return Result(index, None, recording.kept_bytes, None)
    if not is_in_place:
        try:
            stream = Stream(output)
            try:
                stream.write(recording.kept_bytes)
                stream.publish()
            finally:
                stream.discard()
        except Exception as error:
            return Result(index, output, None, error)
    return Result(index, output, None, None)


def _is_complete(series: object) -> bool:
    """Whether all of its items exist at once. Any other series may overwrite one to make the next."""
    return isinstance(series, list | tuple) or is_array(series)
