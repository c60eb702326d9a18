"""Frames into one native stream, a step at a time. Python sees a Ctrl-C only between steps."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeVar

from warpenc import _native
from warpenc._arrays import arrays_of, is_array
from warpenc._errors import OutOfMemoryError, named, warn
from warpenc._frames import Frames
from warpenc._marks import Marks
from warpenc._process import check_process
from warpenc._setup import Opening, Setup

_Result = TypeVar("_Result")


class Feed:
    def __init__(self, setup: Setup, stream: _native.Stream, name: str = "the output") -> None:
        self.opening: Opening | None = None
        self._setup = setup
        self._stream = stream
        self._name = name
        self._size: tuple[int, int] | None = None  # Of the first frames. It settles shapes that have two readings.

    def read(self, video: object, is_whole_video: bool = False) -> Iterator[Frames]:
        for array in arrays_of(video, is_whole_video, self._setup.rules.is_lossless):
            frames = self._setup.rules.read(array, "clip" if is_whole_video and is_array(video) else "part", self._size)
            self._size = self._size or frames.size
            if frames.count > 0:
                yield frames

    def admit(self, frames: Frames) -> Opening:
        """The first frames fix the size and the device."""
        if self.opening is None:
            check_process(encodes=True)
            self.opening = self._setup.opening_for(frames)
        elif frames.gpu not in (None, self.opening.gpu):
            place = "the host" if self.opening.gpu is None else f"cuda:{self.opening.gpu}"
            raise ValueError(f"these frames are on cuda:{frames.gpu}, and the first were on {place}: keep to one")
        self.opening.check_depth(frames)
        return self.opening

    def send(
        self, frames: Frames, marks: Marks, is_all: bool = False, after_step: Callable[[], object] = lambda: None
    ) -> None:
        """With `is_all`, the marks are for no other frames."""
        if not self._stream.has_opened:
            self.opening = None
        opening, send = self.admit(frames).native, self._stream.send
        for first, end, pts, duration, keyframe, sei in marks.runs(frames.count, is_all):
            while first < end:
                first = self.call(send, opening, frames.native, first, end, pts, duration, keyframe, sei)
                pts, keyframe, sei = None, False, b""
                after_step()
        frames.wait_for_reads()

    def call(self, method: Callable[..., _Result], *arguments: object) -> _Result:
        """Of the native stream."""
        check_process()
        try:
            result = method(*arguments)
        except OutOfMemoryError:
            if self._stream.has_opened:
                self._stream.close()
            _native.trim()
            raise
        except OSError as error:
            raise named(error, self._name) from None
        give_warnings(self._stream)
        return result


def give_warnings(stream: _native.Stream) -> None:
    if stream.has_warnings:
        for message in stream.take_warnings():
            warn(message)
