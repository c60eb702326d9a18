"""A video stream for PyAV's containers.

>>> stream = warpenc.av.add_stream(container, "libx264", rate=24)  # For container.add_stream("libx264", rate=24)
>>> container.mux(stream.encode(frame))
>>> container.mux(stream.encode())
"""

from __future__ import annotations

import io
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import av
from av.container import OutputContainer
from av.video.frame import PictureType

from warpenc import Encoder, Packet
from warpenc._ffmpeg_options import Keywords, codec_of, keywords_of, matrix_for
from warpenc._options import text_of

# PyAV opens an encoder of its own for a new stream, unless that copies one that is being read. For each codec, these
# are a raw format and enough of a stream for that: an access unit delimiter, and the start of a visual object sequence.
_TEMPLATES = {"h264": ("h264", b"\0\0\0\1\x09\x10"), "mpeg4": ("m4v", b"\0\0\1\xb0\1")}
# The muxer writes these into its own header.
_MUXERS_FIELDS = ("width", "height", "framerate", "sample_aspect_ratio")
_COLOUR_FIELDS = ("color_primaries", "color_trc", "colorspace", "color_range")
_STREAMS_FIELDS = ("time_base", "metadata", "average_rate", "index", "id", "type", "disposition", "container")
_READING_KEYWORDS = ("layout", "channels", "value_range")


class _Unchosen(str):
    """A default that can be told from the same text when a caller gives it."""


_USUAL_FORMAT = _Unchosen("yuv420p")


def _fraction_of(ratio: Any) -> Fraction:
    """From PyAV 19 on, a ratio is of a type of its own."""
    if hasattr(ratio, "denominator"):
        return Fraction(ratio.numerator, ratio.denominator)
    return Fraction(text_of("fps", ratio))


def _profile_of(title: str) -> str:
    """From FFmpeg's, such as "High 4:4:4 Predictive"."""
    name = title.lower().removeprefix("constrained ").removesuffix(" predictive")
    return name.replace(" ", "").replace(":", "") if name.startswith("high") else name


@dataclass(slots=True)
class CodecContext:
    """The encoder's settings, by PyAV's names. They are read at the first frame, and None leaves the default."""

    _muxed: Any
    name: str
    framerate: Any
    time_base: Any = None
    options: dict[str, Any] = field(default_factory=dict)
    width: int | None = None
    height: int | None = None
    pix_fmt: str = _USUAL_FORMAT
    sample_aspect_ratio: Any = None
    bit_rate: int | None = None
    gop_size: int | None = None
    max_b_frames: int | None = None
    qmin: int | None = None
    qmax: int | None = None
    profile: str | None = None
    color_primaries: int | None = None
    color_trc: int | None = None
    colorspace: int | None = None
    color_range: int | None = None
    # These are meant for x264's threads, and change nothing.
    thread_count: int = 0
    thread_type: Any = None

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self.__slots__:
            raise AttributeError(f"{name!r} has no counterpart in warpenc's stream: drop it")
        if name in _MUXERS_FIELDS + _COLOUR_FIELDS and value is not None:
            setattr(self._muxed, name, value)
        object.__setattr__(self, name, value)

    def keywords(self) -> Keywords:
        fps = _fraction_of(self.framerate)
        options = {
            "fps": fps,
            "timebase": _fraction_of(self.time_base or 1 / fps),
            "width": self.width,
            "height": self.height,
            "scale": bool(self.width or self.height),
            "pix_fmt": None if self.pix_fmt is _USUAL_FORMAT else self.pix_fmt,
            "sar": _fraction_of(self.sample_aspect_ratio) if self.sample_aspect_ratio else None,
            "b": self.bit_rate,
            "g": self.gop_size,
            "bf": self.max_b_frames,
            "qmin": self.qmin,
            "qmax": self.qmax,
            "profile": self.profile and _profile_of(self.profile),
            "color_primaries": self.color_primaries,
            "color_trc": self.color_trc,
            "colorspace": self.colorspace,
            "color_range": (None, "limited", "full")[self.color_range or 0],
        }
        return keywords_of(self.name, options | self.options)


class Stream:
    """What `add_stream` returns. As in PyAV, the attributes of its `codec_context` are its own too."""

    def __init__(self, container: OutputContainer, codec_name: str, rate: Any, reading: Keywords) -> None:
        raw_format, start = _TEMPLATES[codec_of(codec_name)]
        with av.open(io.BytesIO(start), "r", raw_format) as template:
            self._muxed = container.add_stream_from_template(template.streams.video[0], opaque=True)
        self._muxed.codec_context.pix_fmt = "yuv420p"
        self._reading = reading
        self._encoder: Encoder | None = None
        self.codec_context = CodecContext(self._muxed.codec_context, codec_name, _fraction_of(rate))
        self.time_base = 1 / _fraction_of(rate)

    def encode(self, frame: Any = None) -> list[av.Packet[Any]]:
        """Returns the packets that are ready, for `container.mux`.

        Args:
            frame: An av.VideoFrame, whose `pts` and `pict_type` are heeded, or frames as `warpenc.Encoder` takes them,
                such as CUDA tensors. None ends the stream.
        """
        if frame is None:
            if self._encoder is None:
                return []
            with self._encoder as encoder:
                return [self._wrap(packet, encoder.timebase) for packet in encoder.flush()]
        encoder = self._encoder or self._make_encoder(frame)
        pts, is_keyframe = None, False
        if isinstance(frame, av.VideoFrame):
            pts, is_keyframe = frame.pts, frame.pict_type == PictureType.I
            if pts is not None and frame.time_base:
                pts = round(pts * _fraction_of(frame.time_base) / encoder.timebase)
        packets = encoder.encode(frame, pts=pts, keyframe=is_keyframe)
        if self._encoder is None:
            context = self.codec_context
            context.width, context.height, self._muxed.codec_context.extradata = encoder.info[:3]
            if encoder.info.depth > 8:
                self._muxed.codec_context.pix_fmt = "yuv420p10le"
            self._encoder = encoder
        return [self._wrap(packet, encoder.timebase) for packet in packets]

    @property
    def cctx(self) -> CodecContext:
        """PyAV 19's name for `codec_context`."""
        return self.codec_context

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "codec_context":
            raise AttributeError(name)
        return getattr(self._muxed if name in _STREAMS_FIELDS else self.codec_context, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_") or name == "codec_context":
            object.__setattr__(self, name, value)
        elif name == "metadata":
            self._muxed.metadata.update(value)
        elif name in _STREAMS_FIELDS:
            setattr(self._muxed, name, value)
            if name == "time_base":
                self._given_time_base = _fraction_of(value)
        else:
            setattr(self.codec_context, name, value)

    def _make_encoder(self, frame: Any) -> Encoder:
        container = self._muxed.container
        has_started = _fraction_of(self._muxed.time_base) != self._given_time_base  # A muxer chooses its own.
        movflags = (container.options | container.container_options).get("movflags", "")
        if has_started and ("empty_moov" in movflags or container.format.name == "flv"):
            raise ValueError("the container's header is already written: encode a frame before you mux the first sound")
        matrix = matrix_for(frame, self._reading.get("channels"))
        return Encoder(**matrix | self.codec_context.keywords() | self._reading)

    def _wrap(self, packet: Packet, timebase: Fraction) -> av.Packet[Any]:
        wrapped = av.Packet(packet.data)
        wrapped.stream, wrapped.time_base, wrapped.is_keyframe = self._muxed, timebase, packet.keyframe
        wrapped.pts, wrapped.dts, wrapped.duration = packet.pts, packet.dts, packet.duration
        return wrapped


def add_stream(
    container: OutputContainer,
    codec_name: str = "h264",
    rate: Any = None,
    options: dict[str, Any] | None = None,
    **attributes: Any,
) -> Stream:
    """Stands in for `container.add_stream`.

    Args:
        codec_name: libx264, h264, h264_nvenc or mpeg4.
        rate: Frames per second. The default is 24.
        options: By FFmpeg's names, as in {"crf": "18", "g": "2"}. Any setting of warpenc's will do too.
        attributes: Of the stream, such as `width` and `height`, without which it has the size of its first frame.
            `layout`, `channels` and `value_range` say how to read tensors.
    """
    reading = {name: attributes.pop(name) for name in _READING_KEYWORDS if name in attributes}
    stream = Stream(container, codec_name, rate or 24, reading)
    stream.options.update(options or {})
    stream.codec_context.time_base = attributes.get("time_base")
    for name, value in attributes.items():
        setattr(stream, name, value)
    return stream
