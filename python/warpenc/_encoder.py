"""Frames in, packets out."""

from __future__ import annotations

from contextlib import suppress
from fractions import Fraction
from typing import TYPE_CHECKING, Literal, NamedTuple

from warpenc import _native
from warpenc._arrays import is_array
from warpenc._feed import Feed
from warpenc._marks import Marks, Messages, Times
from warpenc._options import Options, settings_of
from warpenc._setup import Setup
from warpenc._turns import Turns

if TYPE_CHECKING:
    from typing import Self, Unpack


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
    """What a decoder will show, as packed I420 or at 10 bits I010, with `recon=True`."""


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
    depth: int
    """Bits in a sample: 8 or 10."""
    lossless: bool


class Encoder:
    """Encodes frames to bare packets.

    The first frames fix the size and the device. Calls from several threads take turns.

    >>> with Encoder(fps=30, tune="zerolatency", bitrate=4000) as encoder:
    ...     for frame in frames:
    ...         send(encoder.encode(frame))
    ...     send(encoder.flush())
    """

    def __init__(self, **options: Unpack[Options]) -> None:
        """See `Options`."""
        self._setup = Setup(options)
        self._native = _native.PacketStream()
        self._feed = Feed(self._setup, self._native)
        self._info: StreamInfo | None = None
        self._turns = Turns()
        self.codec: str = self._setup.codec
        """Either "h264" or "mpeg4"."""
        self.fps: Fraction = self._setup.fps
        """Frames per second."""
        self.timebase: Fraction = self._setup.timebase
        """Seconds in one unit of the timestamps."""

    @property
    def info(self) -> StreamInfo:
        """Raises ValueError before the first frame."""
        self._describe()
        if self._info is None:
            raise ValueError("no frames have been given: the stream needs at least one")
        return self._info

    def encode(
        self,
        frames: object,
        *,
        pts: Times | None = None,
        duration: int | None = None,
        keyframe: bool = False,
        sei: Messages | None = None,
    ) -> list[Packet]:
        """Takes one frame, a batch or a series of them, and returns the packets that are ready, in decoding order.

        The frames may be overwritten or freed as soon as it returns.

        Args:
            frames: An array with DLPack, a PIL image or an av.VideoFrame, or a list or iterator of those.
            pts: Of the first frame, or one for each. By default a frame follows the last.
            duration: Of each frame. By default it lasts until the next of `pts`, or else one frame at `fps`.
            keyframe: Makes the first frame an IDR picture.
            sei: A `Sei` for the first frame, or for each frame one, a list of them or None.
        """
        marks = Marks(self.codec, pts, duration, keyframe, sei)
        for batch in self._feed.read(frames):
            with self._turns.take():
                self._feed.send(batch, marks, is_array(frames))
        marks.check_length()
        return self._take()

    def flush(self) -> list[Packet]:
        """Ends the input, and returns all packets that are left."""
        with self._turns.take():
            if not self._native.has_opened:
                self._native.close()
            while self._native.has_opened and self._feed.call(self._native.drain):
                pass
            return self._take()

    def reconfigure(self, **options: Unpack[Options]) -> None:
        """Changes `crf`, `qp`, `bitrate`, `vbv_maxrate`, `vbv_bufsize`, `qpmin` or `qpmax`, with no keyframe."""
        changes = settings_of(options)
        with self._turns.take():
            if self._native.has_opened:
                self._feed.call(self._native.reconfigure, changes)
            else:
                self._setup.change(changes)

    def stage_seconds(self) -> dict[str, float]:
        """The time of each stage so far, with `timing=True`."""
        with self._turns.take():
            if not self._native.has_opened:
                raise ValueError("no frames have been given")
            return self._feed.call(self._native.stage_seconds)

    def close(self) -> None:
        """Drops what has not been flushed. The memory is kept for the next encoder: see `release_memory`."""
        self._native.interrupt()
        with self._turns.take():
            self._describe()
            self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _take(self) -> list[Packet]:
        return list(map(Packet._make, self._native.take_packets()))

    def _describe(self) -> None:
        if self._feed.opening is not None:
            with suppress(ValueError):  # It is closed, and the last facts stand.
                width, height = self._feed.opening.size
                self._info = StreamInfo(width, height, *self._native.describe())
