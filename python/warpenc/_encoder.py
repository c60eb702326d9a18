"""Frames in, packets out."""

from __future__ import annotations

import math
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from operator import index
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from warpenc import _native
from warpenc._arrays import arrays_of, is_array
from warpenc._errors import OutOfMemoryError, WarpencWarning
from warpenc._frames import FrameReader, Frames
from warpenc._options import Options, ratio_of, settings_of
from warpenc._turns import Turns

if TYPE_CHECKING:
    from typing import Self, Unpack

# Frames or packets in one call of the library. Python sees a Ctrl-C only between calls.
_STEP_ON_GPU = 32
_STEP_ON_CPU = 2

_process_with_encoders: int | None = None


class Packet(NamedTuple):
    """One picture, with its start codes, as in Annex B. Times are in units of `Encoder.timebase`."""

    data: bytes
    pts: int
    dts: int
    duration: int
    keyframe: bool
    disposable: bool
    type: Literal["I", "P", "B"]
    frame_index: int
    qp: float
    squared_error: tuple[int, int, int]
    """Of Y, Cb and Cr, with `psnr=True`."""
    reconstruction: bytes
    """What a decoder will show, as packed I420, with `recon=True`."""


class StreamInfo(NamedTuple):
    """What is fixed once the first frame has been given."""

    width: int
    height: int
    headers: bytes
    """The SPS and PPS in Annex B form, or MPEG-4's VOS, VO and VOL. Each keyframe repeats them."""
    profile: int
    level: int
    reorder_depth: int
    on_gpu: bool
    device_name: str
    device_bytes: int
    """The memory that the encoder has on its device. This alone is not fixed: it grows over the first frames."""


def release_memory() -> int:
    """Frees the GPU and host memory that closed encoders left for the next ones, and returns how many bytes it was."""
    _check_process()
    return _native.trim()


def _check_process() -> None:
    if _process_with_encoders not in (None, os.getpid()):
        raise RuntimeError(
            "this process was forked after warpenc had been used, and neither CUDA nor threads survive a fork: "
            "use the 'spawn' start method of multiprocessing"
        )


def _nearest(time: Fraction) -> int:
    return math.floor(time + Fraction(1, 2))


def _warn(message: str) -> None:
    """From the caller's line."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in ("warpenc", "contextlib"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, WarpencWarning, stacklevel=level)


class Encoder:
    """Encodes frames to bare packets. It needs no PyAV.

    The first frames fix the size and the device. Calls from several threads take turns.

    >>> with Encoder(fps=30, tune="zerolatency", bitrate=4000) as encoder:
    ...     for frame in frames:
    ...         send(encoder.encode(frame))
    ...     send(encoder.flush())
    """

    def __init__(self, **options: Unpack[Options]) -> None:
        """See `Options`."""
        self._settings = {"rgb": "on"} | settings_of(options)
        self._reader = FrameReader(options)
        self._native: _native.Encoder | None = None
        self._info: StreamInfo | None = None
        self._gpu: int | None = None
        self._closed = False
        self._rewritable = False  # Whether `_correct` will be called.
        self._turns = Turns()
        self._next_time = Fraction(0)
        # The fields of packets. The library adds them itself, so that neither an error nor Ctrl-C can drop any.
        self._ready: list[tuple[Any, ...]] = []
        self.codec: str = self._settings.get("codec", "h264").lower()
        """Either "h264" or "mpeg4"."""
        self.fps: Fraction = ratio_of(self._settings.get("fps", "25"))
        """Frames per second."""
        self.timebase: Fraction = ratio_of(self._settings.get("timebase", str(1 / self.fps)))
        """Seconds in one unit of the timestamps."""

    @property
    def info(self) -> StreamInfo:
        """Raises ValueError before the first frame."""
        if self._info is None:
            raise ValueError("no frames have been given: the stream needs at least one")
        if (native := self._native) is not None:
            self._info = self._info._replace(device_bytes=native.describe()[-1])
        return self._info

    def encode(
        self, frames: object, *, pts: int | None = None, duration: int | None = None, keyframe: bool = False
    ) -> list[Packet]:
        """Takes one frame, a batch or a series of them, and returns the packets that are ready, in decoding order.

        The frames may be overwritten or freed as soon as it returns.

        Args:
            frames: An array with DLPack or a PIL image, or a list or iterator of those.
            pts: Of the first frame. By default it follows the last.
            duration: Of each frame. By default it is one frame at `fps`.
            keyframe: Makes the first frame an IDR picture.
        """
        for batch in self._read(frames):
            self._send(batch, pts, duration, keyframe, lambda: None)
            pts, keyframe = None, False
        return self._take()

    def flush(self) -> list[Packet]:
        """Ends the input, and returns all packets that are left."""
        with self._turns.take():
            self._drain(lambda: None)
            return self._take()

    def reconfigure(self, **options: Unpack[Options]) -> None:
        """Changes `crf`, `qp`, `bitrate`, `vbv_maxrate`, `vbv_bufsize`, `qpmin` or `qpmax`, with no keyframe."""
        changes = settings_of(options)
        with self._turns.take():
            if self._native is None:
                self._settings |= changes
                return
            with self._library() as native:
                native.reconfigure(changes)

    def stage_seconds(self) -> dict[str, float]:
        """The time of each stage so far, with `timing=True`."""
        with self._turns.take(), self._library() as native:
            return native.stage_seconds()

    def close(self) -> None:
        """Drops what has not been flushed. The memory is kept for the next encoder: see `release_memory`."""
        self._interrupt()
        with self._turns.take():
            if self._native is not None:
                self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _take(self) -> list[Packet]:
        with self._turns.take():
            packets, self._ready = list(map(Packet._make, self._ready)), []
            return packets

    def _correct(self, file: int) -> None:
        """Makes the level and the fixed frame rate in a finished file true."""
        with self._turns.take(), self._library() as native:
            native.correct(file)

    def _interrupt(self) -> None:
        """Makes a call that runs in another thread raise at its next step. It does not wait for that."""
        self._closed = True

    def _step(self) -> int:
        return _STEP_ON_GPU if self.info.on_gpu else _STEP_ON_CPU

    @contextmanager
    def _library(self, first: Frames | None = None) -> Iterator[_native.Encoder]:
        _check_process()
        if self._closed or (self._native is None and first is None):
            raise ValueError("the encoder is closed" if self._closed else "no frames have been given")
        try:
            native = self._native or self._open(first)  # type: ignore[arg-type]
            yield native
        except OutOfMemoryError:
            if self._native is not None:
                self.close()
            _native.trim()
            raise
        for message in native.take_warnings():
            _warn(message)

    def _open(self, frames: Frames) -> _native.Encoder:
        global _process_with_encoders
        _process_with_encoders = os.getpid()
        crop = self._settings.get("crop", "none").split(":")
        width, height = map(int, crop[:2]) if len(crop) > 1 else (side + side % 2 for side in frames.size)
        settings = {"width": str(width), "height": str(height)} | self._settings
        if (gpu := frames.array.gpu) is not None:
            if settings.get("device", "auto") not in ("auto", "cuda", f"cuda:{gpu}"):
                raise ValueError(
                    f"the frames are on cuda:{gpu}, but device is {settings['device']!r}: move them, or drop it"
                )
            settings["device"] = f"cuda:{gpu}"
        if any(side % 2 for side in frames.size) and len(crop) == 1:
            given = "x".join(map(str, frames.size))
            _warn(f"4:2:0 video needs even sides, so {given} becomes {width}x{height} by repeating the edge")
        native = _native.Encoder(settings, self._rewritable)
        self._native, self._gpu = native, gpu
        self._info = StreamInfo(int(settings["width"]), int(settings["height"]), *native.describe())
        return native

    def _read(self, video: object, is_whole_video: bool = False) -> Iterator[Frames]:
        for array in arrays_of(video, is_whole_video):
            frames = self._reader.read(array, is_whole_video and is_array(video))
            if frames.count > 0:
                yield frames

    def _send(
        self, frames: Frames, pts: int | None, duration: int | None, keyframe: bool, after_step: Callable[[], object]
    ) -> None:
        """At each `after_step`, `_take` may have packets."""
        if duration is not None and duration < 1:
            raise ValueError(f"duration {duration} is not allowed: use 1 or more")
        ticks = max(Fraction(1), 1 / (self.fps * self.timebase)) if duration is None else Fraction(index(duration))
        array = frames.array
        with self._turns.take():
            time = self._next_time if pts is None else Fraction(index(pts))
            first = 0
            while first < frames.count:
                with self._library(frames) as native:
                    if array.gpu not in (None, self._gpu):
                        place = "the host" if self._gpu is None else f"cuda:{self._gpu}"
                        raise ValueError(
                            f"these frames are on cuda:{array.gpu}, and the first were on {place}: keep to one"
                        )
                    # Where a frame is no whole number of ticks, each time is rounded alone, so that none drifts.
                    count = min(self._step(), frames.count - first) if ticks.denominator == 1 else 1
                    native.send(
                        array.tensor,
                        frames.axes,
                        first,
                        count,
                        frames.channels,
                        frames.value_range,
                        array.stream,
                        _nearest(time),
                        _nearest(time + ticks) - _nearest(time),
                        keyframe and first == 0,
                    )
                    first += count
                    self._next_time = time = time + count * ticks
                    while native.receive(self._step(), self._ready):
                        pass
                after_step()

    def _drain(self, after_step: Callable[[], object]) -> None:
        """Ends the input. At each `after_step`, `_take` may have packets."""
        with self._turns.take():
            if self._native is None:
                self._closed = True
                return
            count = 1
            while count > 0:
                with self._library() as native:
                    native.flush()
                    count = native.receive(self._step(), self._ready)
                after_step()
