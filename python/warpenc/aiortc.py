"""A video track for aiortc, which encodes tensors on the GPU that holds them.

>>> warpenc.aiortc.add_track(connection, track, fps=30)  # For connection.addTrack(track)
"""

from __future__ import annotations

import asyncio
import sys
import time
from collections.abc import AsyncIterable, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

import av
from aiortc import MediaStreamTrack, RTCPeerConnection, RTCRtpSender, rtp
from aiortc.mediastreams import VIDEO_TIME_BASE, MediaStreamError
from aiortc.rtcpeerconnection import filter_preferred_codecs

from warpenc import Encoder, Packet
from warpenc._ffmpeg_options import Keywords, matrix_for

# aiortc offers only the Baseline profiles. Keyframes are sent when the receiver asks.
_LIVE: Keywords = {"tune": "zerolatency", "profile": "baseline", "keyint": "infinite", "scenecut": 0}
# The receiver's estimate counts the packets' headers too.
_SHARE_OF_ESTIMATE = 0.9
# A keyframe can hold the link up for no longer.
_BUFFER_SECONDS = 0.25
# Between two frames, at 90 kHz. The levels below 6 allow 172 frames a second.
_LEAST_TICKS = 524
# The way to the worker and back can take half a millisecond, so an encoder that is about as quick runs in the loop.
_QUICK_SECONDS = 0.0015


def _current_stream(frame: Any) -> AbstractContextManager[Any]:
    """Carries the CUDA stream that fills the frame over to another thread."""
    context: AbstractContextManager[Any] = nullcontext()
    if getattr(frame, "is_cuda", False) and (torch := sys.modules.get("torch")):
        context = torch.cuda.stream(torch.cuda.current_stream(frame.device))
    elif type(frame).__module__ == "cupy":
        context = sys.modules["cupy"].cuda.get_current_stream(frame.device.id)
    return context


def _is_complete(frame: Any) -> bool:
    """Whether it is known that no work is still to fill the frame."""
    if getattr(frame, "is_cuda", False) and (torch := sys.modules.get("torch")):
        return bool(torch.cuda.current_stream(frame.device).query())
    return False


def _shape_of(frame: Any) -> object:
    return getattr(frame, "shape", None) or (getattr(frame, "width", 0), getattr(frame, "height", 0))


class Track(MediaStreamTrack):
    """Gives H.264 packets. `add_track` makes one.

    Attributes:
        bitrate: What the next frame aims at, in kb/s.
        sender: The RTCRtpSender that sends it.
    """

    kind = "video"
    sender: RTCRtpSender

    def __init__(
        self, source: Any, fps: float, bitrate: float, bounds: tuple[float, float], keywords: Keywords
    ) -> None:
        super().__init__()
        if not 0 < bounds[0] <= bounds[1]:
            raise ValueError(f"min_bitrate {bounds[0]} is not allowed: use more than 0, up to max_bitrate {bounds[1]}")
        self._bounds = bounds
        self._aim_at(bitrate)
        self._keywords: Keywords = _LIVE | {"fps": fps} | keywords | {"timebase": VIDEO_TIME_BASE}
        self._encoder = Encoder(**self._keywords | self._rate())  # To check the options. Frames get their own.
        if self._encoder.codec != "h264":
            raise ValueError(f"WebRTC cannot carry the codec {self._encoder.codec}: drop codec")
        self._shape: object = None
        self._wants_keyframe = False
        self._start: float | None = None
        self._pts = -_LEAST_TICKS
        self._due = 0.0
        self._is_quick = False
        self._worker = ThreadPoolExecutor(1, "warpenc")
        self._is_paced = not isinstance(source, MediaStreamTrack)
        self._next_frame = self._reader_of(source)

    async def recv(self) -> av.Packet[Any]:
        packets: list[Packet] = []
        while not packets:
            if self._is_paced:  # After a late frame, it does not hurry to catch up.
                self._due = max(self._due + 1 / self._encoder.fps, time.monotonic())
                await asyncio.sleep(self._due - time.monotonic())
            else:
                await asyncio.sleep(0)  # A source that never waits would keep the loop to itself.
            frame = await self._next_frame() if self.readyState == "live" else None
            if frame is None:
                self.stop()
                raise MediaStreamError
            self._pts = max(self._pts + _LEAST_TICKS, round(self._time_of(frame) / VIDEO_TIME_BASE))
            is_keyframe, self._wants_keyframe = self._wants_keyframe, False
            if self._is_quick and self.readyState == "live" and self._shape == _shape_of(frame) and _is_complete(frame):
                packets = self._encode(frame, nullcontext(), is_keyframe)
            else:
                packets = await self._in_worker(self._encode, frame, _current_stream(frame), is_keyframe)
        packet = av.Packet(packets[0].data)
        packet.pts, packet.time_base, packet.is_keyframe = packets[0].pts, VIDEO_TIME_BASE, packets[0].keyframe
        return packet

    def request_keyframe(self) -> None:
        """For the next frame."""
        self._wants_keyframe = True

    def stop(self) -> None:
        if self.readyState == "live":
            self._worker.submit(lambda: self._encoder.close())
            self._worker.shutdown(wait=False)
        super().stop()

    def _time_of(self, frame: Any) -> float:
        """In seconds since the first frame. Only a track's av.VideoFrames have times of their own."""
        stamp = frame.time if isinstance(frame, av.VideoFrame) else None
        now = self._due if self._is_paced else time.monotonic() if stamp is None else stamp
        if self._start is None:
            self._start = now
        return now - self._start

    def _reader_of(self, source: Any) -> Callable[[], Awaitable[Any]]:
        """It gives None at the end."""
        if isinstance(source, MediaStreamTrack):
            self.on("ended", source.stop)

            async def receive() -> Any:
                with suppress(MediaStreamError):
                    return await source.recv()

            return receive
        if isinstance(source, AsyncIterable):
            awaited = aiter(source)
            return lambda: anext(awaited, None)
        frames = iter(source)
        return lambda: self._in_worker(next, frames, None)

    async def _in_worker(self, call: Callable[..., Any], *arguments: object) -> Any:
        if self.readyState != "live":
            raise MediaStreamError
        return await asyncio.wrap_future(self._worker.submit(call, *arguments))

    def _aim_at(self, bitrate: float) -> None:
        self.bitrate = round(min(max(bitrate, self._bounds[0]), self._bounds[1]))

    def _rate(self) -> Keywords:
        rate = self._encoders_bitrate = self.bitrate
        return {"bitrate": f"{rate}k", "vbv_maxrate": f"{rate}k", "vbv_bufsize": f"{rate * _BUFFER_SECONDS}k"}

    def _encode(self, frame: Any, stream: AbstractContextManager[Any], is_keyframe: bool) -> list[Packet]:
        if self._shape != _shape_of(frame):
            self._encoder.close()
            self._encoder = Encoder(**matrix_for(frame, self._keywords.get("channels")) | self._keywords | self._rate())
            self._shape = _shape_of(frame)
        if self._encoders_bitrate != self.bitrate:
            self._encoder.reconfigure(**self._rate())
        start = time.monotonic()
        with stream:
            packets = self._encoder.encode(frame, pts=self._pts, keyframe=is_keyframe)
        self._is_quick = time.monotonic() - start < _QUICK_SECONDS
        if len(packets) > 1:
            raise ValueError(f"the source gave {len(packets)} frames at once: give one at a time")
        return packets

    def _follow(self, sender: RTCRtpSender) -> None:
        """aiortc tells only its own encoders what the receiver asks for, so the track reads the sender's RTCP."""
        self.sender, handle = sender, sender._handle_rtcp_packet

        async def read(packet: Any) -> None:
            if isinstance(packet, rtp.RtcpPsfbPacket) and packet.fmt in (rtp.RTCP_PSFB_PLI, rtp.RTCP_PSFB_FIR):
                self.request_keyframe()
            elif isinstance(packet, rtp.RtcpPsfbPacket) and packet.fmt == rtp.RTCP_PSFB_APP:
                with suppress(ValueError):  # It is another application's message.
                    estimate, streams = rtp.unpack_remb_fci(packet.fci)
                    if sender._ssrc in streams:
                        self._aim_at(_SHARE_OF_ESTIMATE * estimate / 1000)
            await handle(packet)

        sender._handle_rtcp_packet = read  # type: ignore[method-assign]


def add_track(
    connection: RTCPeerConnection,
    source: Any,
    *,
    fps: float = 30,
    bitrate: float = 1000,
    min_bitrate: float = 100,
    max_bitrate: float = 8000,
    **options: Any,
) -> Track:
    """Stands in for `connection.addTrack`, and makes the connection choose H.264.

    Args:
        source: A track whose `recv` returns a tensor or an av.VideoFrame, and sets the pace. Or an iterator of such
            frames, plain or asynchronous, which is read `fps` times a second. A plain one runs in the track's thread.
        bitrate: In kb/s, to start with. It then follows the receiver's estimate, from `min_bitrate` to `max_bitrate`.
        options: See `warpenc.Options`.
    """
    track = Track(source, fps, bitrate, (min_bitrate, max_bitrate), options)
    track._follow(connection.addTrack(track))
    transceiver = next(each for each in connection.getTransceivers() if each.sender is track.sender)
    codecs = [each for each in RTCRtpSender.getCapabilities("video").codecs if each.name in ("H264", "rtx")]
    transceiver.setCodecPreferences(codecs)
    if transceiver._codecs:  # An offer has been read, and aiortc applies preferences only while it reads one.
        transceiver._codecs = filter_preferred_codecs(transceiver._codecs, codecs)
        if not transceiver._codecs:
            track.stop()
            raise ValueError("the peer's offer has no H.264 in a Baseline profile")
    return track
