"""Lets threads use an object one after another."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Turns:
    """A reentrant lock that a waiting thread gets next. A plain one goes back to one that asks in a loop."""

    def __init__(self) -> None:
        self._next = threading.Lock()
        self._current = threading.RLock()
        self._holder: int | None = None

    @contextmanager
    def take(self) -> Iterator[None]:
        if self._holder == threading.get_ident():
            yield
            return
        with self._next:
            self._current.acquire()
        try:
            self._holder = threading.get_ident()
            yield
        finally:
            self._holder = None
            self._current.release()
