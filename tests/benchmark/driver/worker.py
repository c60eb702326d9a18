"""The warpenc_bench process that measures one encoder."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class BenchmarkError(Exception):
    """A failure that the user can act on."""


class Worker:
    """Each encoder has a process of its own, so that its memory and CPU time are its own."""

    def __init__(self, programs: Path, encoder: str, settings: dict[str, str]) -> None:
        self.encoder = encoder
        self._process = subprocess.Popen(
            [programs / "warpenc_bench"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.facts = self.ask("describe", options=settings)

    def ask(self, task: str, **fields: object) -> Json:
        self._send({"task": task, "encoder": self.encoder, **fields})
        return self._receive()

    def points(self, jobs: list[Json], cores: int) -> Iterator[tuple[int, Json]]:
        """Encodes, decodes and scores the jobs in parallel. Yields each one's index and result as it ends."""
        if jobs:
            self._send({"task": "points", "cores": cores, "jobs": [{"encoder": self.encoder, **job} for job in jobs]})
        for _ in jobs:
            answer = self._receive()
            yield answer["job"], answer["point"]

    def close(self) -> None:
        self._process.terminate()
        self._process.communicate()

    def _send(self, request: Json) -> None:
        print(json.dumps(request, default=str), file=self._process.stdin, flush=True)

    def _receive(self) -> Json:
        assert self._process.stdout
        line = self._process.stdout.readline()
        if not line:
            raise BenchmarkError(f"measuring {self.encoder} failed with status {self._process.wait()}")
        answer: Json = json.loads(line)
        return answer
