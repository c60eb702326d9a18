"""Recordings that native threads finish, side by side."""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Sequence
from typing import Generic, TypeVar

from warpenc import _native
from warpenc._errors import OutOfMemoryError, named
from warpenc._frames import Frames
from warpenc._setup import Opening

_Ticket = TypeVar("_Ticket")


class Jobs(Generic[_Ticket]):
    def __init__(self, workers: int | None, gives_up: bool) -> None:
        if workers is not None and workers < 1:
            raise ValueError(f"workers {workers} is not allowed: use 1 or more, or None for as many as fill the device")
        self._native = _native.Batch(workers or 0)
        self._numbers = itertools.count()
        self._tickets: dict[int, _Ticket] = {}
        self.close = weakref.finalize(self, self._native.close, gives_up)
        """Finishes or gives up those in work. It also runs at exit, since the threads must end before the library."""

    def __len__(self) -> int:
        return len(self._tickets)

    @property
    def is_full(self) -> bool:
        return self._native.is_full

    def submit(
        self, ticket: _Ticket, recording: _native.Recording, opening: Opening | None, frames: Sequence[Frames] = ()
    ) -> None:
        number = next(self._numbers)
        self._native.submit(number, recording, opening and opening.native, [each.native for each in frames])
        self._tickets[number] = ticket

    def ended(self, waits: bool) -> list[_Ticket]:
        """Those since the last call. It may be none even after a wait."""
        if waits:
            self._native.wait()
        return [self._tickets.pop(number) for number in self._native.collect()]


def failure_of(recording: _native.Recording, name: str) -> Exception | None:
    try:
        recording.raise_failure()
    except OSError as error:
        return named(error, name)
    except Exception as error:
        if isinstance(error, OutOfMemoryError):
            _native.trim()
        return error.with_traceback(None)
    return None
