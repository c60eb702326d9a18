"""Local copies of inputs. The rows that cut their spans from one video share a copy."""

import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from warpenc.batch._storage import Stamp, is_remote, s3

_LONGEST_SUFFIX = 8


@dataclass
class _Copy:
    path: Path
    users: int = 0
    is_whole: bool = False
    lock: threading.Lock = field(default_factory=threading.Lock)


class Downloads:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._lock = threading.Lock()
        self._copies: dict[tuple[str, Stamp], _Copy] = {}

    @contextmanager
    def local_file(self, location: str, stamp: Stamp) -> Iterator[str]:
        if not is_remote(location):
            yield location
            return
        # libav tells some formats by the name's ending.
        path = self._scratch / f"{uuid.uuid4().hex}{PurePosixPath(location).suffix[:_LONGEST_SUFFIX]}"
        with self._lock:
            copy = self._copies.setdefault((location, stamp), _Copy(path))
            copy.users += 1
        try:
            with copy.lock:
                if not copy.is_whole:
                    s3().fetch(location, copy.path)
                    if copy.path.stat().st_size != stamp.size:
                        raise OSError(f"'{location}' changed or was cut off while it was fetched")
                    copy.is_whole = True
            yield str(copy.path)
        finally:
            with self._lock:
                copy.users -= 1
                if copy.users == 0:
                    del self._copies[location, stamp]
                    copy.path.unlink(missing_ok=True)
