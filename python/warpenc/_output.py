"""Where a container's bytes go. A file gets its name, and a file object its bytes, only once the container is whole."""

import os
import secrets
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Protocol, runtime_checkable

_FORMATS = {name: name for name in ("mp4", "m4v", "mov", "avi", "h264")} | {
    "mkv": "matroska",
    "ts": "mpegts",
    "264": "h264",
}
RAW_FORMATS = ("h264", "m4v")
_COPY_BYTES = 1 << 22


@runtime_checkable
class Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


Destination = str | os.PathLike[str] | Writable


def format_of(destination: Destination | None, container: str | None, codec: str) -> str:
    """As libav names it. With H.264, m4v is Apple's name for MP4."""
    if container is None and isinstance(destination, str | os.PathLike):
        container = Path(destination).suffix[1:].lower()
    if container and container not in _FORMATS:
        raise ValueError(
            f"cannot write {container!r}: end the name in, or give as container, one of {', '.join(_FORMATS)}"
        )
    name = _FORMATS[container or "mp4"]
    if name == "h264" and codec != "h264":
        raise ValueError(f"{container!r} cannot hold the codec {codec}: its raw stream is 'm4v'")
    return "mp4" if name == "m4v" and codec == "h264" else name


def write_all(file: Writable, data: bytes) -> None:
    """A raw file or a socket may take only a part."""
    while type(count := file.write(data)) is int and 0 < count < len(data):
        data = data[count:]


class Output:
    """libav writes to `url`, and opens it again to move an MP4's index to the front. Else bytes go to `stream`."""

    def __init__(self, destination: Destination) -> None:
        self._file: BinaryIO | None = None
        self._temporary: Path | None = None
        self._is_nameless = False
        self.stream: Writable
        if isinstance(destination, str | os.PathLike):
            self._target = Path(destination).resolve() if os.path.isfile(destination) else Path(destination).absolute()  # noqa: PTH113
            if self._target.is_file() or not self._target.exists():
                self._temporary = self._target.with_name(f".warpenc-{secrets.token_hex(8)}.tmp")
            self.stream = self._file = self._create(destination)
        elif isinstance(destination, Writable):
            self.stream = destination
        else:
            raise TypeError(f"cannot write to a {type(destination).__name__}: use a path, or an object with write()")
        self._memory = None if self._temporary else os.fdopen(os.memfd_create("warpenc"), "rb")
        written = self._memory or self._file
        assert written
        self._path = f"/proc/self/fd/{written.fileno()}"
        self.url = f"file:{self._path}"
        self.discard = weakref.finalize(self, _remove, os.getpid(), self._temporary, self._file, self._memory)

    def _create(self, name: str | os.PathLike[str]) -> BinaryIO:
        if self._temporary is None:
            return self._target.open("wb")
        # A file that is replaced must not become readable to more people.
        mode = self._target.stat().st_mode & 0o666 | 0o600 if self._target.exists() else 0o666
        with suppress(OSError):  # Not even SIGKILL leaves such a file behind, but some file systems have none.
            file = os.fdopen(os.open(self._target.parent, os.O_WRONLY | os.O_TMPFILE, mode), "wb")
            self._is_nameless = True
            return file
        try:
            return os.fdopen(os.open(self._temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb")
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(name)) from None

    def commit(self) -> None:
        while self._memory and (data := self._memory.read(_COPY_BYTES)):
            write_all(self.stream, data)
        if self._temporary and self._is_nameless:
            # Only with a descriptor, here unused, does Python follow the link.
            os.link(self._path, self._temporary, src_dir_fd=0)
        if self._file:
            self._file.close()
        if self._temporary:
            self._temporary.replace(self._target)
        self.discard()


def _remove(process: int, temporary: Path | None, *files: BinaryIO | None) -> None:
    if os.getpid() != process:
        return
    if temporary:
        temporary.unlink(missing_ok=True)
    for file in filter(None, files):
        file.close()


class Fragments:
    """Cuts a fragmented MP4 into its header and its fragments, as libav writes it."""

    def __init__(self) -> None:
        self._bytes = bytearray()
        self._next_box = 0

    def write(self, data: bytes) -> None:
        self._bytes += data

    def hand_over(self, take: Callable[[bytes], object]) -> None:
        while len(header := self._bytes[self._next_box : self._next_box + 8]) == 8:
            end = self._next_box + int.from_bytes(header[:4], "big")
            if end > len(self._bytes):
                return
            self._next_box = end
            if bytes(header[4:]) in (b"moov", b"mdat"):
                fragment = bytes(self._bytes[:end])
                del self._bytes[:end]
                self._next_box = 0
                take(fragment)
