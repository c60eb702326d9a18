"""Runs a batch on this machine's devices."""

import os
import queue
import threading
from collections.abc import Generator, Iterator
from contextlib import ExitStack

from warpenc import _native
from warpenc.batch._capacity import Limits, usable_cores
from warpenc.batch._child import Setup
from warpenc.batch._records import OutputFolder
from warpenc.batch._rows import Result, Task
from warpenc.batch._worker import Worker

_WAITING_RESULTS = 1024


def devices_of(text: str) -> list[str]:
    """By default every GPU, or else the CPU."""
    if text == "auto":
        text = os.environ.get("WARPENC_DEVICE") or "auto"
    if text == "auto":
        text = "cuda:all" if _native.gpu_memories() else "cpu"
    devices = [name.lower() for name in _native.read_devices(text)]
    if "auto" in devices:
        raise ValueError(f"device '{text}' is not allowed: give auto alone")
    return devices


def run_locally(
    tasks: Iterator[Task | Result], folder: OutputFolder, devices: list[str], limits: Limits
) -> Generator[Result, None, None]:
    """Each worker takes the next task when it has room. Closing the generator ends them at once."""
    outcomes = queue.SimpleQueue[Result | BaseException | None]()
    room, reading, has_stopped = threading.Semaphore(_WAITING_RESULTS), threading.Lock(), threading.Event()

    def feed(worker: Worker) -> None:
        try:
            while room.acquire() and not has_stopped.is_set():
                with reading:
                    task = next(tasks, None)
                if task is None:
                    break
                outcomes.put(worker.run(task) if isinstance(task, Task) else task)
        except BaseException as error:
            outcomes.put(error)
        room.release()
        outcomes.put(None)

    with ExitStack() as cleanup:
        feeders = 0
        for device in devices:
            cores = usable_cores() * limits.gpu_share / len(devices)
            worker = Worker(Setup(folder, device, limits, limits.capacity(device, cores)))
            cleanup.callback(worker.close)
            for _ in range(worker.tasks):
                threading.Thread(target=feed, args=[worker], daemon=True).start()
            feeders += worker.tasks
        cleanup.callback(room.release, feeders)
        cleanup.callback(has_stopped.set)
        while feeders:
            outcome = outcomes.get()
            if isinstance(outcome, BaseException):
                raise outcome
            if outcome is None:
                feeders -= 1
            else:
                room.release()
                yield outcome
