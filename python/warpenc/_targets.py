"""The places that an output can be: a file that is replaced whole, or a stream of bytes."""

import errno
import fcntl
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from warpenc import _native
from warpenc._errors import named


class Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


Destination = str | os.PathLike[str] | Writable


class Memory(io.BytesIO):
    """For bytes that are returned. Nobody reads them before they are whole."""


def name_of(destination: Destination | None) -> str:
    name = destination if isinstance(destination, str | os.PathLike) else getattr(destination, "name", None)
    return os.fspath(name) if isinstance(name, str | os.PathLike) else "the output"


@contextmanager
def _errors_of(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise named(error, name) from None


def is_plain_file(destination: Destination | None) -> bool:
    """Whether it is the path of a regular file, or of none yet."""
    if not isinstance(destination, str | os.PathLike):
        return False
    with _errors_of(name_of(destination)):
        return Path(destination).is_file() or not Path(destination).exists()


class NewFile:
    """Gets its name, in place of any older file, only at `publish`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._name = name_of(path)
        self._path = os.path.realpath(path)
        with _errors_of(self._name):
            self._whole: _native.AtomicFile | None = _native.AtomicFile(self._path)
        self.file: BinaryIO = os.fdopen(os.dup(self._whole.descriptor), "r+b")

    def write(self, data: bytes) -> None:
        with _errors_of(self._name):
            self.file.write(data)

    def publish(self) -> None:
        with _errors_of(self._name):
            self.file.close()
            if self._whole is not None:
                self._whole.commit(self._path)

    def discard(self) -> None:
        self._whole = None
        with suppress(OSError):
            self.file.close()


class Stream:
    """The caller's object, or a pipe or device that is opened by its path."""

    def __init__(self, destination: Destination) -> None:
        self._name = name_of(destination)
        self._is_ours = isinstance(destination, str | os.PathLike)
        self._file: Any = Path(self._name).open("wb") if self._is_ours else destination  # noqa: SIM115
        self._written = 0

    def can_rewrite(self) -> bool:
        with suppress(OSError, AttributeError):
            if fcntl.fcntl(self._file.fileno(), fcntl.F_GETFL) & os.O_APPEND:
                return False
        return hasattr(self._file, "seekable") and bool(self._file.seekable())

    def write(self, data: bytes) -> None:
        self._send(data)
        self._written += len(data)

    def rewrite_start(self, data: bytes) -> None:
        end = self._file.tell()
        try:
            self._file.seek(end - self._written)
        except OSError:  # A compressed file calls itself seekable, and seeks only forwards.
            return
        self._send(data)
        self._file.seek(end)

    def publish(self) -> None:
        if self._is_ours:
            with _errors_of(self._name):
                self._file.close()

    def discard(self) -> None:
        with suppress(OSError):
            self.publish()

    def _send(self, data: bytes) -> None:
        with _errors_of(self._name) if self._is_ours else nullcontext():
            # A raw file or a socket may take only a part.
            while type(count := self._file.write(data)) is int and 0 < count < len(data):
                data = data[count:]
            if count is None and isinstance(self._file, io.RawIOBase):
                raise BlockingIOError(errno.EAGAIN, "the output is full, and is set not to block", self._name)
            if hasattr(self._file, "flush"):
                self._file.flush()


def open_target(destination: Destination) -> NewFile | Stream:
    if isinstance(destination, str | os.PathLike):
        return NewFile(destination) if is_plain_file(destination) else Stream(destination)
    check_writable(destination)
    return Stream(destination)


def check_writable(destination: object) -> None:
    if not hasattr(destination, "write"):
        raise TypeError(f"cannot write to a {type(destination).__name__}: use a path, or an object with write()")
