"""Keeps two clips from being written to one file. It runs for each clip, so it spares system calls."""

import functools
import os
import stat
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any

from warpenc._targets import Destination, name_of


class _Paths:
    def __init__(self) -> None:
        self._resolve_folder = functools.lru_cache(1024)(os.path.realpath)

    def look_up(self, name: str) -> tuple[str, os.stat_result | None]:
        """The absolute path, without links, and what is there."""
        try:
            status = os.lstat(name)
        except OSError:
            status = None
        if status is not None and stat.S_ISLNK(status.st_mode):
            return os.path.realpath(name), Path(name).stat() if Path(name).exists() else None
        folder, slash, last = name.rpartition("/")
        return f"{self._resolve_folder(folder or slash)}/{last}", status


def _plain(path: str, status: os.stat_result | None) -> str | None:
    return path if status is None or stat.S_ISREG(status.st_mode) else None


def claim_all(destinations: Iterable[Destination]) -> list[str | None]:
    """Refuses two that are one file, by any name or link. Returns the path of each that is a plain file."""
    paths, plain_files = _Paths(), list[str | None]()
    seen: dict[Hashable, str] = {}
    for index, destination in enumerate(destinations):
        identity: Hashable
        if isinstance(destination, str | os.PathLike):
            name = name_of(destination)
            identity, status = paths.look_up(name)
            plain_files.append(_plain(identity, status))
        else:
            name, identity, status = f"the object at index {index}", id(destination), _status_of(destination)
            plain_files.append(None)
        if status is not None:
            if stat.S_ISCHR(status.st_mode):  # A device, such as /dev/null, takes any number of writers.
                continue
            identity = (status.st_dev, status.st_ino)
        if identity in seen:
            raise ValueError(f"{seen[identity]} and {name} are the same file, so one would be lost: give each its own")
        seen[identity] = name
    return plain_files


def _status_of(file: Any) -> os.stat_result | None:
    try:
        return os.fstat(file.fileno())
    except (OSError, AttributeError):
        return None


class Claims:
    """The same for outputs that come one by one. It keeps only a hash of each path."""

    def __init__(self) -> None:
        self._paths = _Paths()
        self._hashes: set[int] = set()

    def claim(self, destination: Destination) -> str | None:
        if not isinstance(destination, str | os.PathLike):
            return None
        path = _plain(*self._paths.look_up(name_of(destination)))
        if path is not None:
            if hash(path) in self._hashes:
                raise ValueError(
                    f"{name_of(destination)} is the same file as an earlier output, which would be lost: "
                    "give each its own"
                )
            self._hashes.add(hash(path))
        return path

    def release(self, path: str) -> None:
        """Of a file that was not written after all."""
        self._hashes.discard(hash(path))
