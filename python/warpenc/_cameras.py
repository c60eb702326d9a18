"""A simulator's cameras, each into a file for each of its episodes."""

from __future__ import annotations

import os
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from warpenc import _native
from warpenc._arrays import array_of
from warpenc._claims import Claims
from warpenc._errors import BatchError, DeviceError, warn
from warpenc._feed import give_warnings
from warpenc._formats import Metadata, format_of, plan_of
from warpenc._frames import Frames
from warpenc._jobs import Jobs, failure_of
from warpenc._options import Options
from warpenc._process import check_process
from warpenc._setup import Opening, Setup
from warpenc._turns import Turns

if TYPE_CHECKING:
    from typing import Self, Unpack


class Episode(NamedTuple):
    """One that has ended. Without an error, its file is whole and has its name."""

    camera: int
    episode: int
    path: str
    error: Exception | None


@dataclass
class _Take:
    camera: int
    episode: int
    name: str
    path: str
    recording: _native.Recording


class CameraWriter:
    """Writes the frames of many cameras, a step at a time. Each camera's episode is a file, and ends on its own.

    >>> with CameraWriter("videos/{camera}-{episode}.mp4", fps=30) as writer:
    ...     for _ in range(steps):
    ...         frames, done = simulate()
    ...         writer.write(frames, done=done)

    An episode that fails harms no other. It gets a warning at once, and `close` raises a `BatchError` with all such.
    Calls from several threads take turns.
    """

    def __init__(
        self,
        output: str | os.PathLike[str] | Callable[[int, int], str | os.PathLike[str]],
        *,
        container: str | None = None,
        metadata: Metadata | Callable[[int, int], Metadata | None] | None = None,
        on_episode: Callable[[Episode], object] | None = None,
        **options: Unpack[Options],
    ) -> None:
        """
        Args:
            output: A pattern for `str.format` with `camera` and `episode`, or a function of those two that gives the
                path. Both count from 0. Folders are made where they are missing.
            container: As for `encode`.
            metadata: The tags of all files, or a function of the camera and the episode that gives them.
            on_episode: Gets each episode that has been finished or has failed, during a later call on the writer.
            options: See `Options`. In `layout`, N is the axis of the cameras.
        """
        if layout := options.get("layout"):
            options["layout"] = str(layout).upper().replace("N", "T")
        self._setup = Setup(options)
        self._setup.check_for_many()
        if "pass" in self._setup.settings:
            raise ValueError("the episodes cannot share one pass_file: drop pass_")
        self._name_of = output if callable(output) else _namer_of(os.fspath(output))
        self._container, self._metadata, self._on_episode = container, metadata, on_episode
        self._size: tuple[int, int] | None = None  # Of the first frames.
        self._opening: Opening | None = None
        self._takes: dict[int, _Take] = {}  # The episode that each camera is in, if any.
        self._episodes: defaultdict[int, int] = defaultdict(int)  # How many each has ended.
        self._claims = Claims()
        self._dealer = _native.Dealer()
        self._jobs: Jobs[_Take] = Jobs(None, gives_up=False)
        self._ended: deque[_Take] = deque()  # Until they are reported.
        self._errors: dict[tuple[int, int], Exception] = {}
        self._turns = Turns()
        self._closed = False

    def write(self, frames: object, *, done: object = None, cameras: object = None) -> None:
        """Adds a frame to each camera's episode, and begins one where there is none.

        The frames may be overwritten or freed as soon as it returns. If they are refused, no camera has taken one.

        Args:
            frames: An array with DLPack of (N, H, W, C), (N, C, H, W) or (N, H, W), in the same size at each step.
            done: The cameras for which this frame is the last of the episode: their numbers, or a bool for each frame.
            cameras: The number of each frame's camera, or a bool for each camera. By default they are 0 to N - 1.
        """
        with self._turns.take():
            self._check_open()
            step = self._setup.rules.read(array_of(frames, self._setup.rules.is_lossless), "step", self._size)
            numbers = list(range(step.count)) if cameras is None else _numbers_of("cameras", cameras)
            if len(numbers) != step.count:
                raise ValueError(f"there are {step.count} frames, for {len(numbers)} cameras: give one for each")
            ending = [] if done is None else _numbers_of("done", done, numbers)
            opening = self._admit(step)
            for camera in numbers:
                if camera not in self._takes:
                    self._takes[camera] = self._begin(camera)
            takes = [self._takes[camera] for camera in numbers]
            places = self._dealer.deal([take.recording for take in takes], opening.native, step.native)
            step.wait_for_reads()
            for place in places:
                self._attend_to(takes[place])
            self._end(ending)
            self._report()

    def end(self, cameras: object = None) -> None:
        """Ends the episodes of these cameras, or of all. Their files are finished in the background.

        Args:
            cameras: Their numbers, or a bool for each camera. One that has no frame since its last end is passed over.
        """
        with self._turns.take():
            self._check_open()
            self._end(list(self._takes) if cameras is None else _numbers_of("cameras", cameras))
            self._report()

    def discard(self, cameras: object = None) -> None:
        """Drops the running episodes of these cameras, or of all, and leaves no files. The next get their numbers."""
        with self._turns.take():
            for camera in list(self._takes) if cameras is None else _numbers_of("cameras", cameras):
                if take := self._takes.pop(camera, None):
                    take.recording.close()
                    self._claims.release(take.path)
                    self._errors.pop((camera, take.episode), None)

    def wait(self) -> None:
        """Returns when the files of all episodes that have ended are finished."""
        with self._turns.take():
            while self._jobs:
                self._collect(waits=True)
            self._report()

    def close(self) -> None:
        """Ends all episodes, and waits for their files. Closing again does nothing."""
        with self._turns.take():
            if self._closed:
                return
            try:
                self.end()
            finally:
                self._shut()
            if self._errors:
                raise BatchError(self._errors)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *rest: object) -> None:
        """After an error or Ctrl-C, the episodes that have ended are finished, and the others leave no files."""
        self.close() if error_type is None else self._shut()

    def _shut(self) -> None:
        with self._turns.take():
            self._closed = True
            self.discard()
            self.wait()
            self._jobs.close()
            self._dealer = _native.Dealer()  # Its threads end.

    def _check_open(self) -> None:
        check_process(encodes=True)
        if self._closed:
            raise ValueError("the writer is closed")

    def _admit(self, step: Frames) -> Opening:
        if self._opening is None:
            opening = self._setup.opening_for(step)
            opening.native.check()
            self._size, self._opening = step.size, opening
        elif (step.size, step.gpu) != (self._size, self._opening.gpu):
            first = _described(self._size or step.size, self._opening.gpu)
            raise ValueError(f"these frames are {_described(step.size, step.gpu)}, and the first were {first}")
        self._opening.check_depth(step)
        return self._opening

    def _begin(self, camera: int) -> _Take:
        episode = self._episodes[camera]
        name = os.fspath(self._name_of(camera, episode))
        metadata = self._metadata(camera, episode) if callable(self._metadata) else self._metadata
        plan = plan_of(format_of(name, self._container, self._setup.codec), None, metadata)
        if (path := self._claims.claim(name)) is None:
            raise ValueError(f"cannot write an episode to {name}: it is not a regular file")
        recording = _native.Recording(plan, path)
        recording.makes_folders = True
        return _Take(camera, episode, name, path, recording)

    def _attend_to(self, take: _Take) -> None:
        give_warnings(take.recording)
        key = (take.camera, take.episode)
        if key not in self._errors and (error := failure_of(take.recording, take.name)):
            self._errors[key] = error
            if isinstance(error, DeviceError):
                raise error
            warn(f"episode {take.episode} of camera {take.camera} is lost: {error}")

    def _end(self, cameras: Iterable[int]) -> None:
        for camera in cameras:
            while camera in self._takes and self._jobs.is_full:
                self._collect(waits=True)
            if take := self._takes.pop(camera, None):
                self._episodes[camera] += 1
                self._jobs.submit(take, take.recording, self._opening)
        self._collect(waits=False)

    def _collect(self, waits: bool) -> None:
        self._ended.extend(self._jobs.ended(waits))

    def _report(self) -> None:
        """Apart from the rest, so that an error in the caller's function costs no episode."""
        while self._ended:
            take = self._ended.popleft()
            self._attend_to(take)
            if self._on_episode is not None:
                error = self._errors.get((take.camera, take.episode))
                self._on_episode(Episode(take.camera, take.episode, take.name, error))


def _namer_of(pattern: str) -> Callable[[int, int], str]:
    def name_of(camera: int, episode: int) -> str:
        return pattern.format(camera=camera, episode=episode)

    try:
        name_of(0, 0)
    except (LookupError, ValueError, AttributeError, TypeError):
        raise ValueError(f"the output {pattern!r} is no pattern: use only {{camera}} and {{episode}} in it") from None
    return name_of


def _described(size: tuple[int, int], gpu: int | None) -> str:
    return f"{size[0]}x{size[1]} on {'the host' if gpu is None else f'cuda:{gpu}'}"


def _numbers_of(name: str, given: Any, masked: list[int] | None = None) -> list[int]:
    """From a number, numbers or bools. The bools stand for `masked`, or else for the cameras from 0 on."""
    values = given.tolist() if hasattr(given, "tolist") else given
    values = list(values) if isinstance(values, Iterable) else [values]
    kinds = set(map(type, values))
    if kinds - {bool, int}:  # Such as NumPy's scalars.
        values = [value.item() if hasattr(value, "item") else value for value in values]
        kinds = set(map(type, values))
    if kinds == {bool}:
        if masked is not None and len(values) != len(masked):
            raise ValueError(f"{name} has {len(values)} bools, for {len(masked)} frames: give one for each")
        return [camera for camera, is_set in zip(masked or range(len(values)), values, strict=True) if is_set]
    if kinds - {int}:
        raise TypeError(f"{name} must be the numbers of cameras, or a bool for each, along one axis")
    if min(values, default=0) < 0 or len(set(values)) < len(values):
        raise ValueError(f"{name} must name each camera at most once, from 0 on: give a mask as bools, not as 0 and 1")
    return values
