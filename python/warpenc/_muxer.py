"""Packets and sound into a container, through PyAV. Only this module imports it."""

import errno
import io
import math
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction

import av

from warpenc._encoder import Encoder, Packet
from warpenc._output import HEADER_BYTES, Output
from warpenc._sound import LAYOUTS, Sound, tracks_of

_AAC_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)
_CHANNEL_BITRATE = 96_000
# How long a transport stream sends a picture before it is due, as in the ffmpeg program.
_TS_LEAD_SECONDS = Fraction(7, 10)
# Matroska leaves in clusters, which by default last for seconds.
_CLUSTER_MILLISECONDS = 100
# Matroska's Duration: its ID, and its size for a double.
_DURATION_ELEMENT = b"\x44\x89\x88"
# libav doubles the ticks in a second of an MP4's video until there are so many.
_LEAST_TIMESCALE = 10_000
# With more, an hour would need the 64-bit boxes that old players lack.
_GREATEST_TIMESCALE = 590_000
# Sound that outlasts the video by no more was meant to end with it, and was only rounded up to whole samples.
_ROUNDING_SECONDS = Fraction(1, 1000)


def _options_of(format_name: str, output: Output, fps: Fraction) -> dict[str, str]:
    # Each track waits for the other, however far ahead it is given.
    options = {"fflags": "+bitexact", "max_interleave_delta": "0"}
    if output.flows:
        options["flush_packets"] = "1"
    if output.is_fragmented:
        options["movflags"] = "+frag_keyframe+delay_moov+default_base_moof+skip_trailer"
    elif format_name in ("mp4", "mov"):
        options["movflags"] = "+faststart"
    elif format_name == "mpegts":  # A picture takes up to a frame's time to arrive.
        options["max_delay"] = str(math.ceil(max(_TS_LEAD_SECONDS, 2 / fps) * 1_000_000))
    elif format_name == "matroska":
        options["write_crc32"] = "0"  # The length is corrected afterwards.
        if output.flows:
            options |= {"cluster_time_limit": str(_CLUSTER_MILLISECONDS), "live": str(int(not output.rewrites_header))}
    return options


class Muxer:
    def __init__(self, output: Output, format_name: str, encoder: Encoder, first: Packet) -> None:
        self._output = output
        self._format = format_name
        self._timebase = encoder.timebase
        # Sound starts at 0, and no container shows what lies before that. So both are moved behind it.
        self._lead = max(0, -first.pts)
        # AVI has only a count of frames, in which the first one is decoded when it is shown.
        self._shift = self._lead + (first.pts - first.dts if format_name == "avi" else 0)
        self._video_end = 0
        self._tracks: list[av.AudioStream] = []
        self._sample_rate = 0
        self._samples = 0
        self._silence: Sound | None = None
        with self._errors():
            options = _options_of(format_name, output, encoder.fps)
            self._container = av.open(output.url, "w", format_name, container_options=options)
            self._video = self._add_video(encoder, first)
        self._set_timescale(1)

    def add_audio(self, sample_rate: int, channels: int) -> None:
        is_avi = self._format == "avi"  # Its players lack AAC.
        rate = sample_rate if is_avi else next((rate for rate in _AAC_RATES if rate >= sample_rate), _AAC_RATES[-1])
        for width in tracks_of(channels):
            if is_avi:
                track = self._container.add_stream("pcm_s16le", rate, layout=LAYOUTS[width])
            else:
                track = self._container.add_stream("aac", rate, {"aac_coder": "fast"}, layout=LAYOUTS[width])
                track.codec_context.bit_rate = width * min(_CHANNEL_BITRATE, 3 * rate)
            self._tracks.append(track)
        self._sample_rate = sample_rate
        self._silence = Sound.silence(round(self._lead * self._timebase * sample_rate), channels)
        self._set_timescale(rate)

    def write_video(self, packet: Packet) -> None:
        copy = av.Packet(len(packet.data))  # PyAV 17 would only borrow bytes, and libav keeps them for later.
        copy.update(packet.data)
        copy.stream, copy.time_base = self._video, self._timebase
        copy.pts, copy.dts, copy.duration = packet.pts + self._shift, packet.dts + self._shift, packet.duration
        copy.is_keyframe = packet.keyframe
        self._video_end = max(self._video_end, packet.pts + self._lead + packet.duration)
        with self._errors():
            self._container.mux_one(copy)

    def write_sound(self, sound: Sound) -> None:
        silence, self._silence = self._silence, None
        if silence is not None and silence.length > 0:
            self.write_sound(silence)
        for track, samples in zip(self._tracks, sound.tracks, strict=True):
            frame = av.AudioFrame("flt", track.layout.name, sound.length)
            memoryview(frame.planes[0])[: len(samples)] = samples
            frame.sample_rate, frame.time_base = self._sample_rate, Fraction(1, self._sample_rate)
            frame.pts = self._samples
            with self._errors():
                self._container.mux(track.encode(frame))
        self._samples += sound.length

    def finish(self) -> None:
        with self._errors():
            for track in self._tracks:
                self._container.mux(self._last_packets(track))
            self._container.close()
        if self._format == "matroska" and (self._output.rewrites_header or not self._output.flows):
            self._correct_matroska_length()

    def abandon(self) -> None:
        """A failure here would hide the one that led to it."""
        with suppress(av.FFmpegError):
            self._container.close()

    def _add_video(self, encoder: Encoder, keyframe: Packet) -> av.stream.Stream:
        timebase = 1 / encoder.fps if self._format == "avi" else self._timebase
        if encoder.codec == "h264" and self._format != "matroska":  # These muxers find the headers in the packets.
            size = {"width": encoder.info.width, "height": encoder.info.height}
            return self._container.add_mux_stream("h264", encoder.fps, time_base=timebase, **size)
        # PyAV can give them the headers only from a stream that it read, which costs the decoding of a picture.
        bare_format = "h264" if encoder.codec == "h264" else "m4v"
        with av.open(io.BytesIO(keyframe.data), "r", bare_format) as bare:
            video = self._container.add_stream_from_template(bare.streams.video[0], opaque=True)
        video.time_base = timebase
        video.codec_context.framerate = encoder.fps
        if self._format == "avi":  # Few players know libav's own tag.
            video.codec_context.codec_tag = "XVID"
        return video

    def _set_timescale(self, sample_rate: int) -> None:
        """An MP4's length is by default rounded up to milliseconds, and that adds up where clips are joined."""
        if self._format not in ("mp4", "mov"):
            return
        of_video = self._timebase.denominator
        while of_video < _LEAST_TIMESCALE:
            of_video *= 2
        of_both = math.lcm(of_video, sample_rate)
        self._container.container_options["movie_timescale"] = str(
            of_both if of_both <= _GREATEST_TIMESCALE else of_video
        )

    def _correct_matroska_length(self) -> None:
        """libav rounds it to milliseconds and counts AAC's delay, and that adds up where clips are joined."""
        draft = self._output.draft.fileno()
        place = os.pread(draft, HEADER_BYTES, 0).index(_DURATION_ELEMENT) + len(_DURATION_ELEMENT)
        seconds = max(self._video_end * self._timebase, self._sound_end())
        os.pwrite(draft, struct.pack(">d", 1000 * seconds), place)

    def _sound_end(self) -> Fraction:
        sound_end, video_end = Fraction(self._samples, self._sample_rate or 1), self._video_end * self._timebase
        return video_end if 0 < sound_end - video_end <= _ROUNDING_SECONDS else sound_end

    def _last_packets(self, track: av.AudioStream) -> "list[av.Packet[av.AudioStream]]":
        """They end with the sound, and not with the encoder's padding."""
        end = self._sound_end()
        packets = []
        for packet in track.encode(None):
            assert packet.pts is not None and packet.duration is not None and packet.time_base is not None
            packet.duration = min(packet.duration, math.floor(end / packet.time_base) - packet.pts)
            if packet.duration > 0:
                packets.append(packet)
        return packets

    @contextmanager
    def _errors(self) -> Iterator[None]:
        """libav knows only the draft's name."""
        try:
            yield
        except av.FFmpegError as error:
            if error.errno in errno.errorcode and error.errno != errno.EINVAL:
                raise OSError(error.errno, error.strerror, self._output.name) from None
            cause = f"{self._format} cannot hold these frames at these times ({error.strerror})"
            raise ValueError(f"cannot write {self._output.name}: {cause}") from None
