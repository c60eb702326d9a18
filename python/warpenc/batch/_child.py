"""The process in which a worker's tasks run, so that a decoder can crash or hang without taking more with it.

It is sent its `Setup` and then tasks, each with a ticket. It answers with (kind, ticket, value):

    ready    once the device works
    busy     with whether the task is in a decoder now
    result   with the task's `Result`
    blame    with why the process is about to end, by the tickets of the tasks to blame, or by None for its start
"""

import os
import shutil
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple, NoReturn

from warpenc import DeviceError
from warpenc.batch._capacity import Capacity, Limits
from warpenc.batch._decoders import Decoders
from warpenc.batch._job import Jobs
from warpenc.batch._records import OutputFolder
from warpenc.batch._rows import Task, failure

_TICK_SECONDS = 0.25


class Setup(NamedTuple):
    folder: OutputFolder
    device: str
    limits: Limits
    capacity: Capacity

    @property
    def tasks(self) -> int:
        """In hand at once. While some are in the decoders, as many are fetched or stored."""
        return 2 * self.capacity.jobs


class _Child:
    def __init__(self, parent: Connection) -> None:
        self._parent = parent
        self._sending = threading.Lock()
        self._setup: Setup
        self._scratch: Path
        self._setup, self._scratch = parent.recv()
        self._tickets: dict[int, int] = {}  # By the task's id.
        ticks = self._setup.limits.timeout / _TICK_SECONDS
        self._decoders = Decoders(self._setup.device, self._setup.capacity, ticks, self._tell_busy)
        self._jobs = Jobs(self._setup.folder, self._scratch, self._decoders.transcode)

    def serve(self) -> NoReturn:
        try:
            self._decoders.warm_up(self._setup.limits.gpu_share)
        except Exception as error:
            self._send("blame", None, {None: str(error)})
            self._end()
        self._send("ready", None, None)
        threading.Thread(target=self._watch, daemon=True).start()
        pool = ThreadPoolExecutor(self._setup.tasks)
        try:
            while True:
                pool.submit(self._do, *self._parent.recv())
        finally:  # The parent has closed its end, or has been killed.
            self._end()

    def _do(self, ticket: int, task: Task) -> None:
        self._tickets[id(task)] = ticket
        try:
            result = self._jobs.do(task)
        except (
            DeviceError,
            MemoryError,
        ) as error:  # Any task may be the cause, and CUDA recovers only in a new process.
            self._send("blame", None, {ticket: str(error) or "out of memory"})
            self._end()
        except Exception as error:
            result = failure(task.row, task.input, error)
        del self._tickets[id(task)]
        self._send("result", ticket, result)

    def _watch(self) -> None:
        timeout = self._setup.limits.timeout
        while not (stalled := self._decoders.tick()):
            time.sleep(_TICK_SECONDS)
        tickets = [self._tickets.get(id(task)) for task in stalled]
        self._send("blame", None, dict.fromkeys(tickets, f"the decoder hung: no frame came for {timeout:g} s"))
        self._end()

    def _tell_busy(self, task: Task, is_busy: bool) -> None:
        self._send("busy", self._tickets[id(task)], is_busy)

    def _send(self, kind: str, ticket: int | None, value: object) -> None:
        try:
            with self._sending:
                self._parent.send((kind, ticket, value))
        except OSError:
            self._end()

    def _end(self) -> NoReturn:
        """A thread that hangs cannot be waited for."""
        shutil.rmtree(self._scratch, ignore_errors=True)
        os._exit(0)


def main() -> None:
    _Child(Connection(int(sys.argv[1]))).serve()
