"""Tells a transcode that hangs from one that waits its turn.

An encoder that does not fit in the GPU's memory waits for others to close, which with long files can take any time. So
a transcode that gives no frames is excused while one moves that may be ahead of it. Those that began a whole timeout
after it stopped are behind it, and excuse nothing. Time is counted in ticks, since a clock would count a suspended
machine too.
"""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass
class Watch:
    began: int
    moved: int
    excused: int
    frames: int = 0


class Watchdog:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._now = 0

    def begin(self) -> Watch:
        return Watch(self._now, self._now, self._now)

    def note(self, watch: Watch, frames: int) -> None:
        if frames != watch.frames:
            watch.frames, watch.moved = frames, self._now

    def tick(self, watches: Collection[Watch]) -> None:
        self._now += 1
        for watch in watches:
            ahead = (other.moved for other in watches if other.frames and other.began <= watch.moved + self._timeout)
            watch.excused = max(watch.excused, watch.moved, *ahead)

    def has_hung(self, watch: Watch) -> bool:
        return self._now - watch.excused > self._timeout
