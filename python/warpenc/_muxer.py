"""Packets and sound into a container, through PyAV. Only this module imports it."""

import io
from contextlib import suppress
from fractions import Fraction

import av

from warpenc._encoder import Encoder, Packet
from warpenc._output import Fragments
from warpenc._sound import LAYOUTS, Sound

_AAC_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)
_CHANNEL_BITRATE = 96_000
_SAMPLE_BYTES = 4


class Muxer:
    def __init__(self, target: str | Fragments, format_name: str, encoder: Encoder, first: list[Packet]) -> None:
        # Each track waits for the other, however far ahead it is given.
        options = {"fflags": "+bitexact", "max_interleave_delta": "0"}
        if isinstance(target, Fragments):
            options |= {"movflags": "+frag_keyframe+delay_moov+default_base_moof+skip_trailer", "flush_packets": "1"}
        elif format_name in ("mp4", "mov"):
            options["movflags"] = "+faststart"
        self._container = av.open(target, "w", format_name, container_options=options)
        self._timebase = encoder.timebase
        size = {"width": encoder.info.width, "height": encoder.info.height}
        self._is_avi = format_name == "avi"
        timebase = 1 / encoder.fps if self._is_avi else self._timebase  # AVI has only a frame count.
        self._video: av.stream.Stream
        if encoder.codec == "h264":
            self._video = self._container.add_mux_stream("h264", encoder.fps, time_base=timebase, **size)
        else:
            self._video = self._add_mpeg4(first[0], timebase)
        self._audio: av.AudioStream | None = None
        self._sample_rate = 0
        self._samples = 0

    def _add_mpeg4(self, keyframe: Packet, timebase: Fraction) -> av.VideoStream:
        """Muxers find H.264's headers in the packets. PyAV can give them MPEG-4's only from a stream that it read."""
        with av.open(io.BytesIO(keyframe.data), "r", "m4v") as bare:
            video = self._container.add_stream_from_template(bare.streams.video[0], opaque=True)
        video.time_base = timebase
        if self._is_avi:  # Few players know libav's own tag.
            video.codec_context.codec_tag = "XVID"
        return video

    def add_audio(self, sample_rate: int, channels: int) -> None:
        if self._is_avi:  # Its players lack AAC.
            self._audio = self._container.add_stream("pcm_s16le", sample_rate, layout=LAYOUTS[channels])
        else:
            rate = next((rate for rate in _AAC_RATES if rate >= sample_rate), _AAC_RATES[-1])
            self._audio = self._container.add_stream("aac", rate, {"aac_coder": "fast"}, layout=LAYOUTS[channels])
            self._audio.codec_context.bit_rate = channels * min(_CHANNEL_BITRATE, 3 * rate)
        self._sample_rate = sample_rate

    def write_video(self, packet: Packet) -> None:
        copy = av.Packet(packet.data)
        copy.stream, copy.time_base = self._video, self._timebase
        copy.pts, copy.dts, copy.duration = packet.pts, packet.dts, packet.duration
        copy.is_keyframe = packet.keyframe
        self._container.mux_one(copy)

    def write_sound(self, sound: Sound) -> None:
        count = len(sound.samples) // (_SAMPLE_BYTES * sound.channels)
        if self._audio is None or count == 0:
            return
        frame = av.AudioFrame("flt", LAYOUTS[sound.channels], count)
        memoryview(frame.planes[0])[: len(sound.samples)] = sound.samples
        frame.sample_rate, frame.time_base, frame.pts = self._sample_rate, Fraction(1, self._sample_rate), self._samples
        self._samples += count
        self._container.mux(self._audio.encode(frame))

    def finish(self) -> None:
        if self._audio is not None:
            self._container.mux(self._audio.encode(None))
        self._container.close()

    def abandon(self) -> None:
        """A failure here would hide the one that led to it."""
        with suppress(av.FFmpegError):
            self._container.close()
