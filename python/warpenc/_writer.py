"""Frames and sound, as they come, into a video file."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING

from warpenc._encoder import Encoder, Packet
from warpenc._options import Options
from warpenc._output import RAW_FORMATS, Destination, Fragments, Output, format_of, write_all
from warpenc._sound import Sound, sound_of

if TYPE_CHECKING:
    from typing import Self, Unpack

    from warpenc._muxer import Muxer

_FRAGMENT_SECONDS = 2


class Writer:
    """Writes a video of any length. The file appears when the writer is closed, and not after an error.

    >>> with Writer("long.mp4", fps=30) as writer:
    ...     for frames in generate():
    ...         writer.write(frames)
    """

    def __init__(
        self,
        output: Destination | None = None,
        *,
        container: str | None = None,
        sample_rate: int | None = None,
        on_fragment: Callable[[bytes], object] | None = None,
        **options: Unpack[Options],
    ) -> None:
        """
        Args:
            output: A path, or an object with `write`. It may be None with `on_fragment`.
            container: "mp4", "mov", "mkv", "ts", "avi", "h264" or "m4v". By default the extension tells, or else MP4.
            sample_rate: Of the audio, if there is to be any. Nothing is written before its first samples.
            on_fragment: Makes a fragmented MP4. It is called with the header, and then with each fragment once the
                next keyframe has ended it. `keyint` then defaults to two seconds.
            options: See `Options`.
        """
        from warpenc._muxer import Muxer

        self._make_muxer = Muxer
        self._encoder = Encoder(**options)
        self._format = format_of(output, container, self._encoder.codec)
        if output is None and on_fragment is None:
            raise ValueError("a Writer needs an output or on_fragment: io.BytesIO() keeps the file in memory")
        if on_fragment is not None and self._format != "mp4":
            raise ValueError(f"on_fragment writes MP4, and not {self._format}")
        self._sample_rate = None if sample_rate is None else operator.index(sample_rate)
        if self._sample_rate is not None and (not 1000 <= self._sample_rate <= 768_000 or self._format in RAW_FORMATS):
            raise ValueError(
                f"sample_rate {sample_rate} is not allowed: use 1000 to 768000, and a container with sound"
            )
        if on_fragment is not None and options.get("keyint") is None:
            self._encoder.reconfigure(keyint=max(1, round(_FRAGMENT_SECONDS * self._encoder.fps)))
        self._on_fragment = on_fragment
        self._fragments = Fragments()
        self._output = None if output is None else Output(output)
        self._muxer: Muxer | None = None
        self._channels: int | None = None
        self._packets: list[Packet] = []  # Both wait here until the container can be opened.
        self._sounds: list[Sound] = []
        self._closed = False
        self._failed = False

    def write(
        self,
        frames: object,
        audio: object = None,
        *,
        pts: int | None = None,
        duration: int | None = None,
        keyframe: bool = False,
    ) -> None:
        """Adds frames, as `Encoder.encode` takes them, and then sound, as `write_audio` does."""
        self._write(frames, audio, pts, duration, keyframe, is_whole_video=False)

    def write_audio(self, audio: object) -> None:
        """Adds sound after what was given before. It need not keep step with the frames.

        Args:
            audio: An array of (samples,), (channels, samples) or (samples, channels): int16, or floats from -1 to 1.
        """
        self._add_sound(self._read_sound(audio))
        self._mux()

    def close(self) -> None:
        """Finishes the file. Closing again does nothing."""
        if self._failed:
            raise ValueError("the file was given up after an earlier error")
        if self._closed:
            return
        try:
            self._packets += self._encoder.flush()
            self._encoder.close()
            self._mux(is_last=True)
            if self._output is not None:
                self._output.commit()
        finally:
            self.discard()

    def discard(self) -> None:
        """Closes the writer and leaves no file. An older one of that name stays."""
        self._closed = True
        self._encoder.close()
        if self._muxer is not None:
            self._muxer.abandon()
        if self._output is not None:
            self._output.discard()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *rest: object) -> None:
        self.close() if error_type is None else self.discard()

    def _read_sound(self, audio: object) -> Sound:
        if self._closed or self._sample_rate is None:
            raise ValueError("the writer is closed" if self._closed else "audio needs a sample_rate")
        return sound_of(audio, self._channels)

    def _add_sound(self, sound: Sound) -> None:
        self._channels = sound.channels
        self._sounds.append(sound)

    def _write(
        self, frames: object, audio: object, pts: int | None, duration: int | None, keyframe: bool, is_whole_video: bool
    ) -> None:
        sounds = [] if audio is None else [self._read_sound(audio)]
        for _ in self._encoder._send(frames, pts, duration, keyframe, is_whole_video):
            if sounds:  # Only now, so that frames that are refused leave no sound behind.
                self._add_sound(sounds.pop())
            self._packets += self._encoder._take()
            self._mux()
        if sounds:
            self._add_sound(sounds.pop())

    def _open_muxer(self) -> Muxer:
        target = self._fragments if self._on_fragment or not self._output else self._output.url
        muxer = self._make_muxer(target, self._format, self._encoder, self._packets)
        if self._sample_rate and self._channels:
            muxer.add_audio(self._sample_rate, self._channels)
        return muxer

    def _hand_over(self, fragment: bytes) -> None:
        if self._output is not None:
            write_all(self._output.stream, fragment)
        if self._on_fragment is not None:
            self._on_fragment(fragment)

    def _mux(self, is_last: bool = False) -> None:
        """After a failure here the file would lack something, so it is given up."""
        if self._muxer is None and not is_last and not (self._packets and (self._channels or not self._sample_rate)):
            return
        try:
            muxer = self._muxer = self._muxer or self._open_muxer()
            for packet in self._packets:
                muxer.write_video(packet)
            for sound in self._sounds:
                muxer.write_sound(sound)
            self._packets, self._sounds = [], []
            if is_last:
                muxer.finish()
            self._fragments.hand_over(self._hand_over)
        except BaseException:
            self._failed = True
            self.discard()
            raise
