"""Counts the results, and estimates the time that is left."""

import collections
import time
from typing import NamedTuple

from warpenc.batch._rows import Result

# The speed is that of about the last five minutes.
_SAMPLES = 300
_SAMPLE_SECONDS = 1


class Summary(NamedTuple):
    """Of a batch, or of what it has done so far. `frames`, `duration` and `bytes` count the rows that are `done`."""

    total: int | None
    """None until the rows have been counted."""
    done: int
    skipped: int
    failed: int
    frames: int
    duration: float
    bytes: int
    seconds: float
    seconds_left: float | None
    results: str
    """Where the table is."""


class Tally:
    """One thread adds, and any may ask for the summary."""

    def __init__(self, results: str) -> None:
        self.total: int | None = None
        self._start = time.monotonic()
        self._sums = Summary(None, 0, 0, 0, 0, 0, 0, 0, None, results)
        # Times, and the rows that were done by then. Skipped rows and most failures take no time, so they do not count.
        self._samples = collections.deque([(self._start, 0)], _SAMPLES)

    def add(self, result: Result) -> None:
        sums, now = self._sums, time.monotonic()
        if result.status == "done":
            self._sums = sums._replace(
                done=sums.done + 1,
                frames=sums.frames + (result.frames or 0),
                duration=sums.duration + (result.duration or 0),
                bytes=sums.bytes + (result.bytes or 0),
            )
            if now >= self._samples[-1][0] + _SAMPLE_SECONDS:
                self._samples.append((now, sums.done))
        elif result.status == "skipped":
            self._sums = sums._replace(skipped=sums.skipped + 1)
            if sums.done == 0:
                self._samples[0] = (now, 0)
        else:
            self._sums = sums._replace(failed=sums.failed + 1)

    def summary(self) -> Summary:
        sums, now, (since, done_before) = self._sums, time.monotonic(), self._samples[0]
        left = None
        if self.total is not None and sums.done > done_before:
            left = (
                max(self.total - sums.done - sums.skipped - sums.failed, 0) * (now - since) / (sums.done - done_before)
            )
        return sums._replace(total=self.total, seconds=now - self._start, seconds_left=left)
