"""The peers' rate-distortion points, which are slow to make and serve on any host."""

import fcntl
import json
from pathlib import Path

from driver.worker import Json


class PointCache:
    def __init__(self, path: Path) -> None:
        self._path = path.resolve()
        self.points = self._read()

    def add(self, key: str, point: Json) -> None:
        """Saves at once, and keeps what other processes have added meanwhile."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.points = self._read() | {key: point}
            lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in self.points.items())
            partial = self._path.with_suffix(".part")
            partial.write_text("{\n" + ",\n".join(lines) + "\n}\n")
            partial.replace(self._path)

    def _read(self) -> dict[str, Json]:
        return json.loads(self._path.read_text()) if self._path.exists() else {}
