"""What one call says of its frames beside their pixels: times, a keyframe, and SEI messages."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from operator import index
from typing import Any, NamedTuple, SupportsIndex

_USER_DATA, _UUID_BYTES = 5, 16
_MOST_PAYLOAD_BYTES = 1 << 20
_ENCODERS_TYPES = (0, 1, 6)


class Sei(NamedTuple):
    """A message of H.264's Annex D, which travels in a frame's packet."""

    type: int
    """5 for data of your own, or 4 for captions and other data of T.35."""
    payload: bytes
    """Of type 5, it starts with a UUID of 16 bytes that tells readers whose it is."""


Times = SupportsIndex | Iterable[SupportsIndex]
Messages = Sei | Sequence[Sei | Sequence[Sei] | None]


class Run(NamedTuple):
    """Frames that go in together. All but the duration is for the first."""

    first: int
    end: int
    pts: int | None
    duration: int | None
    keyframe: bool
    sei: bytes


class Marks:
    def __init__(
        self,
        codec: str = "h264",
        pts: Times | None = None,
        duration: int | None = None,
        keyframe: bool = False,
        sei: Messages | None = None,
    ) -> None:
        self._duration = None if duration is None else index(duration)
        if self._duration is not None and self._duration < 1:
            raise ValueError(f"duration {duration} is not allowed: use 1 or more")
        if sei is not None and codec != "h264":
            raise ValueError(f"the codec {codec} has no SEI messages: drop sei")
        self._keyframe = bool(keyframe)
        self._lengths: dict[str, int] = {}  # Of those that have an item for each frame.
        self._times = [] if pts is None else self._read_times(pts)
        self._units = [] if sei is None else [_unit_of(sei)] if isinstance(sei, Sei) else list(map(_unit_of, sei))
        if sei is not None and not isinstance(sei, Sei):
            self._lengths["sei"] = len(self._units)
        self._position = 0

    def _read_times(self, pts: Any) -> list[int]:
        pts = pts.tolist() if hasattr(pts, "tolist") else pts
        try:
            times = list(map(index, pts if isinstance(pts, Iterable) else [pts]))
        except TypeError:
            raise TypeError("pts must be whole numbers of ticks: for milliseconds, give timebase='1/1000'") from None
        if isinstance(pts, Iterable):
            self._lengths["pts"] = len(times)
        for earlier, later in pairwise(times):
            if later <= earlier:
                raise ValueError(f"pts must rise, and {later} follows {earlier}")
        return times

    def runs(self, count: int, is_all: bool) -> Iterator[Run]:
        """For the next `count` frames. With `is_all`, no more will come."""
        start, self._position = self._position, self._position + count
        self.check_length(is_all)
        cuts = [0, *range(1, min(count, max(len(self._times), len(self._units)) - start)), count]
        for first, end in pairwise(cuts):
            place = start + first
            pts, following = [*self._times[place : place + 2], None, None][:2]
            duration = self._duration or (None if pts is None or following is None else following - pts)
            sei = self._units[place] if place < len(self._units) else b""
            yield Run(first, end, pts, duration, self._keyframe and place == 0, sei)

    def check_length(self, is_all: bool = True) -> None:
        for name, length in self._lengths.items():
            if length < self._position or (is_all and length > self._position):
                bound = "" if is_all else "at least "
                raise ValueError(f"{name} has {length} items, for {bound}{self._position} frames: give one for each")


def _unit_of(messages: Sei | Sequence[Sei] | None) -> bytes:
    """The NAL unit of clause 7.3.2.3, with its start code."""
    body = b"".join(map(_coded, [messages] if isinstance(messages, Sei) else messages or []))
    return body and b"\0\0\0\1\6" + re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", body + b"\x80")


def _coded(message: Sei) -> bytes:
    if not isinstance(message, Sei) or not isinstance(message.payload, bytes | bytearray):
        raise TypeError("sei must be a warpenc.Sei of a type and bytes, or for each frame one, a list of them or None")
    kind, size = index(message.type), len(message.payload)
    if not 0 <= kind <= 0xFFFF or kind in _ENCODERS_TYPES:
        raise ValueError(f"an SEI message's type is {kind}: use 2 to 65535, but not 6")
    if not (_UUID_BYTES if kind == _USER_DATA else 0) <= size <= _MOST_PAYLOAD_BYTES:
        raise ValueError(f"an SEI message has {size} bytes: use at most 1 MiB, and start type 5 with a UUID of 16")
    return b"".join(b"\xff" * (number // 255) + bytes([number % 255]) for number in (kind, size)) + message.payload
