"""What the program prints. All of it goes to standard error."""

import datetime
import re
import sys
import threading

from warpenc.batch._rows import Result, printable
from warpenc.batch._tally import Summary

_LOG_SECONDS = 5
_MOST_FAILURES = 100


def _clock(seconds: float) -> str:
    return str(datetime.timedelta(seconds=round(seconds)))


def _counts(summary: Summary) -> str:
    return f"{summary.done:,} done, {summary.skipped:,} skipped, {summary.failed:,} failed"


class Console:
    """Progress is one line that changes on a terminal, and a new line every few seconds elsewhere."""

    def __init__(self, quiet: bool) -> None:
        self._quiet = quiet
        self._clear = "\r\033[K" if sys.stderr.isatty() else ""
        self._lock = threading.Lock()
        self._next_log = _LOG_SECONDS
        self._failures = 0

    def error(self, message: object) -> None:
        self._print(f"warpenc-batch: {message}")

    def notice(self, message: str) -> None:
        if not self._quiet:
            self._print(message)

    def result(self, result: Result) -> None:
        if result.status == "failed":
            self._failures += 1
            if self._failures <= _MOST_FAILURES:
                self.error(f"row {result.row}, '{result.input}': {result.error}")
            elif self._failures == _MOST_FAILURES + 1:
                self.error("more rows fail: the results will name them")

    def progress(self, summary: Summary) -> None:
        if self._quiet or (not self._clear and summary.seconds < self._next_log):
            return
        self._next_log += _LOG_SECONDS
        ended = summary.done + summary.skipped + summary.failed
        share = f"{ended * 100 // summary.total}% of {summary.total:,}: " if summary.total else ""
        left = "" if summary.seconds_left is None else f", {_clock(summary.seconds_left)} left"
        line = f"{share}{_counts(summary)}, {summary.frames / summary.seconds:,.0f} frames/s{left}"
        self._print(line, end="" if self._clear else "\n")

    def summary(self, summary: Summary) -> None:
        self.notice(f"{_counts(summary)} in {_clock(summary.seconds)}. The results are in '{summary.results}'")
        if summary.done:
            self.notice(
                f"wrote {_clock(summary.duration)} of video in {summary.bytes / 1e6:,.1f} MB, at "
                f"{summary.frames / summary.seconds:,.0f} frames/s and {summary.done / summary.seconds:,.1f} files/s"
            )

    def _print(self, line: str, end: str = "\n") -> None:
        # A name from a manifest must not steer the terminal.
        line = re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], printable(line))
        with self._lock:
            print(self._clear + line, end=end, file=sys.stderr, flush=True)
