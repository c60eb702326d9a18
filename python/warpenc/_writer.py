"""Frames and sound, as they come, into a video file."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from warpenc._encoder import Encoder, Packet
from warpenc._formats import RAW_FORMATS, format_of
from warpenc._frames import Frames
from warpenc._options import Options
from warpenc._output import Output
from warpenc._sound import Sound, sound_of
from warpenc._targets import Destination, check_distinct
from warpenc._turns import Turns

if TYPE_CHECKING:
    from typing import Self, Unpack

    from warpenc._muxer import Muxer

_FRAGMENT_SECONDS = 2


class Writer:
    """Writes a video of any length. The file appears when the writer is closed, and not after an error.

    Calls from several threads take turns, and `discard` cuts the running one short.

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
        if output is not None and (pass_file := options.get("pass_file")):
            check_distinct([output, pass_file])
        self._output = Output(output, self._format, on_fragment)
        self._encoder._rewritable = not self._output.flows
        self._turns = Turns()
        self._muxer: Muxer | None = None
        self._channels: int | None = None
        self._packets: list[Packet] = []  # Both wait here until the container can be opened.
        self._sounds: list[Sound] = []
        self._closed = False
        self._failed = False
        self._interrupted = False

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
        self._write(self._encoder._read(frames), self._read_sound(audio), pts, duration, keyframe)

    def write_audio(self, audio: object) -> None:
        """Adds sound after what was given before. It need not keep step with the frames.

        Args:
            audio: An array of (samples,), (channels, samples) or (samples, channels): int16, or floats from -1 to 1.
        """
        if audio is None:
            raise TypeError("audio cannot be None: use an array")
        self._write([], self._read_sound(audio))

    def close(self) -> None:
        """Finishes the file. Closing again does nothing."""
        with self._turns.take():
            if self._failed:
                raise ValueError("the file was given up after an earlier error")
            if self._closed:
                return
            self._closed = True
            try:
                self._encoder._drain(self._mux)
                self._mux(is_last=True)
                if not self._output.flows:
                    self._encoder._correct(self._output.draft.fileno())
                self._output.publish()
            except BaseException:
                self._failed |= not self._interrupted
                raise
            finally:
                self.discard()

    def discard(self) -> None:
        """Closes the writer and leaves no file. An older one of that name stays."""
        self._interrupt()
        with self._turns.take():
            self._closed = True
            self._encoder.close()
            if self._muxer is not None:
                self._muxer.abandon()
            self._output.discard()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *rest: object) -> None:
        self.close() if error_type is None else self.discard()

    def _interrupt(self) -> None:
        """Makes a call that runs in another thread raise at its next step. It does not wait for that."""
        self._interrupted = True
        self._encoder._interrupt()

    def _check_open(self) -> None:
        if self._closed:
            raise ValueError("the writer is closed")

    def _check_not_interrupted(self) -> None:
        if self._interrupted:
            raise ValueError("the writer is closed")

    def _read_clip(self, video: object) -> Iterator[Frames]:
        return self._encoder._read(video, is_whole_video=True)

    def _read_sound(self, audio: object) -> Sound | None:
        if audio is None:
            return None
        if self._sample_rate is None:
            raise ValueError("audio needs a sample_rate")
        return sound_of(audio, self._channels)

    def _write(
        self,
        batches: Iterable[Frames],
        sound: Sound | None,
        pts: int | None = None,
        duration: int | None = None,
        keyframe: bool = False,
    ) -> None:
        """Other threads get their turns between the batches, so the caller's iterator may wait for one of them."""

        def after_step() -> None:
            nonlocal sound
            if sound is not None:  # Only now, so that frames that are refused leave no sound behind.
                if self._channels not in (None, sound.channels):
                    raise ValueError(f"audio cannot have {sound.channels} channels, after {self._channels}")
                self._channels = sound.channels
                self._sounds.append(sound)
                sound = None
            self._mux()

        self._check_open()
        for frames in batches:
            with self._turns.take():
                self._check_open()
                self._encoder._send(frames, pts, duration, keyframe, after_step)
            pts, keyframe = None, False
        if sound is not None:
            with self._turns.take():
                self._check_open()
                after_step()

    def _open_muxer(self) -> Muxer:
        if not self._packets:
            raise ValueError("no frames have been given: the file needs at least one")
        muxer = self._make_muxer(self._output, self._format, self._encoder, self._packets[0])
        if self._sample_rate and self._channels:
            muxer.add_audio(self._sample_rate, self._channels)
        return muxer

    def _mux(self, is_last: bool = False) -> None:
        """After a failure here the file would lack something, so it is given up."""
        try:
            self._packets += self._encoder._take()
            can_open = self._packets and (self._channels or not self._sample_rate)
            if self._muxer is None and not is_last and not can_open:
                return
            muxer = self._muxer = self._muxer or self._open_muxer()
            packets, sounds, self._packets, self._sounds = self._packets, self._sounds, [], []
            for packet in packets:
                muxer.write_video(packet)
            for piece in (piece for sound in sounds for piece in sound.pieces()):
                self._check_not_interrupted()
                muxer.write_sound(piece)
            self._check_not_interrupted()
            if is_last:
                muxer.finish()
            self._output.pass_on()
        except BaseException:
            self._failed |= not self._interrupted
            self.discard()
            raise
