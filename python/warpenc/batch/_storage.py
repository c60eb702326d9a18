"""Local files and S3 behind one interface. A location is an absolute path, or s3://BUCKET/KEY."""

import errno
import functools
import os
import re
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import IO, Any, NamedTuple

S3 = "s3://"
_CONNECTIONS = 64
_BLOCK_BYTES = 8 << 20


class Stamp(NamedTuple):
    """It changes when the file does."""

    size: int
    version: str


def extra(module: str, name: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(f"{error}: install it with pip install 'warpenc[{name}]'") from error


def locate(name: str | os.PathLike[str], base: str = "") -> str:
    """A relative name starts from the folder `base`, or else from the current one."""
    name = os.fspath(name)
    if not name or "\0" in name:
        raise ValueError(f"{name!r} is not a name of a file")
    if scheme := re.match(r"([A-Za-z][A-Za-z0-9+]*)://", name):
        if scheme[1].lower() != "s3":
            raise ValueError(f"cannot reach '{name}': only local paths and {S3} are supported")
        return S3 + name[len(S3) :].rstrip("/")
    if is_remote(base) and not name.startswith("/"):
        return S3 + os.path.normpath(f"{base.removeprefix(S3)}/{name}")
    # A link at the end stays, since its name is the one that the user knows.
    folder, last = os.path.split(name if name.startswith("/") else f"{base or Path.cwd()}/{name}")
    return os.path.normpath(f"{os.path.realpath(folder).rstrip('/')}/{last}")


def locate_folder(name: str | os.PathLike[str]) -> str:
    location = locate(name)
    return location if is_remote(location) else os.path.realpath(location)


def is_remote(location: str) -> bool:
    return location.startswith(S3)


def folder_of(location: str) -> str:
    return location.rpartition("/")[0] or "/"


def within(location: str, folder: str) -> str | None:
    """Its name from there, if it lies below."""
    start = folder.rstrip("/") + "/"
    return location.removeprefix(start) if location.startswith(start) else None


class _Local:
    def stamp(self, location: str) -> Stamp:
        status = Path(location).stat()
        return Stamp(status.st_size, str(status.st_mtime_ns))

    def is_folder(self, location: str) -> bool:
        return Path(location).is_dir()

    def entries(self, folder: str) -> list[str]:
        """The names of folders end in a slash. A link back to a folder that is being listed is left out."""
        with os.scandir(folder) as entries:
            return [
                entry.name + "/" * entry.is_dir()
                for entry in entries
                if not (entry.is_symlink() and entry.is_dir() and any(map(Path(entry).samefile, Path(entry).parents)))
            ]

    def open(self, location: str) -> IO[bytes]:
        return Path(location).open("rb")

    def read(self, location: str) -> bytes:
        return Path(location).read_bytes()

    def write(self, location: str, data: bytes) -> None:
        with self.creating(location) as path:
            path.write_bytes(data)

    @contextmanager
    def creating(self, location: str) -> Iterator[Path]:
        """Gives a path to write. That file takes the location's place when the block ends well."""
        path = Path(location).with_name(f".warpenc-{uuid.uuid4().hex}.tmp")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield path
            path.replace(location)
        finally:
            path.unlink(missing_ok=True)

    def move_in(self, path: Path, location: str) -> None:
        Path(location).parent.mkdir(parents=True, exist_ok=True)
        path.replace(location)


class _S3:
    """An object appears only whole. s3fs tries again after a lost connection, and reads AWS's usual settings."""

    def __init__(self) -> None:
        self._files: Any = extra("s3fs", "s3").S3FileSystem(
            use_listings_cache=False, config_kwargs={"max_pool_connections": _CONNECTIONS}
        )

    def stamp(self, location: str) -> Stamp:
        bucket, key, _ = self._files.split_path(location)
        # `info` would go on to list the bucket for each object that is missing.
        head = self._call("call_s3", location, "head_object", Bucket=bucket, Key=key)
        return Stamp(head["ContentLength"], f"{head['ETag']} {head['LastModified'].timestamp()}")

    def is_folder(self, location: str) -> bool:
        return bool(self._call("info", location, location)["type"] == "directory")

    def entries(self, folder: str) -> list[str]:
        found = self._call("ls", folder, folder, detail=True)
        names = ((within(S3 + entry["name"], folder), entry["type"] == "directory") for entry in found)
        return [name.rstrip("/") + "/" * is_folder for name, is_folder in names if name and name.strip("/")]

    def open(self, location: str) -> IO[bytes]:
        file: IO[bytes] = self._call("open", location, location, block_size=_BLOCK_BYTES)
        return file

    def read(self, location: str) -> bytes:
        return bytes(self._call("cat_file", location, location))

    def write(self, location: str, data: bytes) -> None:
        self._call("pipe_file", location, location, data)

    @contextmanager
    def creating(self, location: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="warpenc-") as folder:
            yield Path(folder, "file")
            self.move_in(Path(folder, "file"), location)

    def move_in(self, path: Path, location: str) -> None:
        self._call("put_file", location, str(path), location)
        path.unlink()

    def fetch(self, location: str, path: Path) -> None:
        self._call("get_file", location, location, str(path))

    def _call(self, method: str, location: str, *arguments: object, **keywords: object) -> Any:
        """The client's errors are of many types, and do not name the object."""
        try:
            return getattr(self._files, method)(*arguments, **keywords)
        except FileNotFoundError as error:
            raise FileNotFoundError(errno.ENOENT, "No such object or bucket", location) from error
        except Exception as error:
            raise OSError(f"cannot reach '{location}': {str(error) or repr(error)}") from error


s3 = functools.cache(_S3)


def storage_of(location: str) -> _Local | _S3:
    return s3() if is_remote(location) else _Local()


def stamp_if_there(location: str) -> Stamp | None:
    try:
        return storage_of(location).stamp(location)
    except FileNotFoundError:
        return None


def read_if_there(location: str) -> bytes | None:
    try:
        return storage_of(location).read(location)
    except FileNotFoundError:
        return None
