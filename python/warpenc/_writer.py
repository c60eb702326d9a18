"""Frames and sound, as they come, into a video file."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import TYPE_CHECKING

from warpenc import _native
from warpenc._arrays import is_single
from warpenc._claims import claim_all
from warpenc._feed import Feed
from warpenc._formats import Metadata, format_of, plan_of
from warpenc._marks import Marks, Messages, Times
from warpenc._options import Options
from warpenc._output import Output
from warpenc._setup import Setup
from warpenc._sound import sound_of
from warpenc._targets import Destination
from warpenc._turns import Turns

if TYPE_CHECKING:
    from typing import Self, Unpack

# The keyframe that ends a fragment, and the sound of its time, then come within a second.
_FRAGMENT_SECONDS = Fraction(3, 4)
# Who gives one of these has chosen how long the encoder may hold frames back.
_DELAY_KEYS = {"tune", "bframes", "rc-lookahead", "mbtree", "temporal-filter", "pass"}


def _streaming_settings(setup: Setup) -> dict[str, str]:
    prompt = {} if _DELAY_KEYS & setup.settings.keys() else {"tune": "zerolatency"}
    one_slice = {"slices": "1"} if prompt and setup.codec == "h264" else {}
    return {"keyint": str(max(1, int(_FRAGMENT_SECONDS * setup.fps)))} | prompt | one_slice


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
        metadata: Metadata | None = None,
        on_fragment: Callable[[bytes], object] | None = None,
        **options: Unpack[Options],
    ) -> None:
        """
        Args:
            output: A path, or an object with `write`. It may be None with `on_fragment`.
            container: "mp4", "mov", "mkv", "ts", "avi", "h264" or "m4v". By default the extension tells, or else MP4.
            sample_rate: Of the audio, if there is to be any. Nothing is written before its first samples.
            metadata: The file's tags, as in {"title": "A cat", "prompt": prompt}.
            on_fragment: Makes a fragmented MP4. It is called with the header, and then with each fragment once the
                next keyframe has ended it. `keyint` then defaults to 0.75 s and `tune` to "zerolatency", so that the
                first leaves within a second of video.
            options: See `Options`.
        """
        setup = Setup(options)
        format_name = format_of(output, container, setup.codec)
        if output is None and on_fragment is None:
            raise ValueError("a Writer needs an output or on_fragment: io.BytesIO() keeps the file in memory")
        if on_fragment is not None:
            if format_name != "mp4":
                raise ValueError(f"on_fragment writes MP4, and not {format_name}")
            format_name = "fmp4"
            setup.change(_streaming_settings(setup) | setup.settings)
        if output is not None and (pass_file := options.get("pass_file")):
            claim_all([output, pass_file])
        self._output = sink = Output(output, format_name, on_fragment)
        plan = plan_of(format_name, sample_rate, metadata, sink.flows, sink.flows and not sink.rewrites_header)
        self._recording = _native.Recording(plan, sink.path)
        self._feed = Feed(setup, self._recording, sink.name)
        self._feed.call(self._recording.create)
        self._turns = Turns()
        self._codec = setup.codec
        self._sample_rate = sample_rate
        self._channels: int | None = None
        self._closed = False
        self._failed = False
        self._interrupted = False

    def write(
        self,
        frames: object,
        audio: object = None,
        *,
        pts: Times | None = None,
        duration: int | None = None,
        keyframe: bool = False,
        sei: Messages | None = None,
    ) -> None:
        """Adds frames, as `Encoder.encode` takes them, and then sound, as `write_audio` does."""
        self._write(frames, audio, Marks(self._codec, pts, duration, keyframe, sei))

    def write_audio(self, audio: object) -> None:
        """Adds sound after what was given before. It need not keep step with the frames.

        Args:
            audio: An array of (samples,), (channels, samples) or (samples, channels): int16, or floats from -1 to 1.
        """
        if audio is None:
            raise TypeError("audio cannot be None: use an array")
        self._write([], audio, Marks())

    def close(self) -> None:
        """Finishes the file. Closing again does nothing."""
        with self._turns.take():
            if self._failed:
                raise ValueError("the file was given up after an earlier error")
            if self._closed:
                return
            self._closed = True
            with self._or_give_up():
                while self._feed.call(self._recording.finish):
                    self._output.pass_on(self._recording)
                self._output.publish(self._recording)
            self.discard()

    def discard(self) -> None:
        """Closes the writer and leaves no file. An older one of that name stays."""
        self._interrupted = True
        self._recording.interrupt()
        with self._turns.take():
            self._closed = True
            self._recording.close()
            self._output.discard()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *rest: object) -> None:
        self.close() if error_type is None else self.discard()

    def _check_open(self) -> None:
        if self._closed:
            raise ValueError("the writer is closed")

    @contextmanager
    def _or_give_up(self) -> Iterator[None]:
        """For work after whose failure the file would lack something."""
        try:
            yield
        except BaseException:
            self._give_up()
            raise

    def _give_up(self) -> None:
        self._failed |= not self._interrupted
        self.discard()

    def _write_clip(self, video: object, audio: object, pts: Times | None, sei: Messages | None) -> None:
        self._write(video, audio, Marks(self._codec, pts, sei=sei), is_whole_video=True)

    def _write(self, video: object, audio: object, marks: Marks, is_whole_video: bool = False) -> None:
        """Other threads get their turns between the batches, so the caller's iterator may wait for one of them."""
        sound = None if audio is None else sound_of(audio, self._sample_rate, self._channels)

        def after_step() -> None:
            nonlocal sound
            if sound is not None:  # Only now, so that frames that are refused leave no sound behind.
                self._recording.add_sound(sound)
                self._channels, sound = sound.channels, None
            if self._channels or self._output.flows:
                with self._or_give_up():
                    while self._feed.call(self._recording.write_sound):
                        pass
                    self._output.pass_on(self._recording)

        self._check_open()
        for frames in self._feed.read(video, is_whole_video):
            with self._turns.take():
                self._check_open()
                try:
                    self._feed.send(frames, marks, is_single(video), after_step)
                finally:
                    if self._recording.has_failed:
                        self._give_up()
        marks.check_length()
        if sound is not None:
            with self._turns.take():
                self._check_open()
                after_step()
