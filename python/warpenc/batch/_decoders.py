"""Runs transcodes side by side on one device, and tells which of them stand still."""

import os
import queue
import threading
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import warpenc
from warpenc import _native
from warpenc.batch._capacity import Capacity
from warpenc.batch._rows import Task
from warpenc.batch._watchdog import Watch, Watchdog

# Of a worker's part of the GPU's memory. The rest is for NVDEC, the driver, and a second process after a crash.
_ENCODERS_SHARE = 0.5


class _Running(NamedTuple):
    task: Task
    watch: Watch
    notices: list[str]


class Decoders:
    """A task takes whichever decoder is free, so the faster kind gets more of them. It owns the process's warnings."""

    def __init__(
        self, device: str, capacity: Capacity, most_ticks: float, on_busy: Callable[[Task, bool], None]
    ) -> None:
        self._device, self._threads, self._on_busy = device, capacity.decode_threads, on_busy
        self._free = queue.SimpleQueue[bool]()
        for index in range(capacity.jobs):
            self._free.put(index < capacity.jobs - capacity.cpu_decoders)
        self._watchdog = Watchdog(most_ticks)
        self._running: dict[int, _Running] = {}  # By thread.
        warnings.simplefilter("always", warpenc.WarpencWarning)
        warnings.showwarning = self._keep_notice

    def warm_up(self, gpu_share: float) -> None:
        """A device that is missing or broken then fails the batch, and not each of its rows."""
        warpenc.transcode("/dev/zero", os.devnull, container="h264", input_size=(64, 64), frames=1, device=self._device)
        if self._device != "cpu":
            memory = _native.gpu_memories()[int(self._device.partition(":")[2] or 0)]
            _native.set_memory_budget(int(memory * gpu_share * _ENCODERS_SHARE))

    def transcode(self, task: Task, source: str, output: Path) -> dict[str, Any]:
        uses_nvdec = self._free.get()
        running = self._running[threading.get_ident()] = _Running(task, self._watchdog.begin(), [])
        self._on_busy(task, True)
        start = time.monotonic()
        options: dict[str, Any] = {"device": self._device, "no_nvdec": not uses_nvdec, "decode_threads": self._threads}
        options |= task.settings
        options["progress"] = lambda progress: self._watchdog.note(running.watch, progress.frames)
        try:
            figures = warpenc.transcode(source, output, overwrite=True, **options)
        except RuntimeError as error:
            error.args = (str(error).replace(source, task.input),)  # The user does not know a copy's name.
            raise
        finally:
            del self._running[threading.get_ident()]
            self._free.put(uses_nvdec)
        self._on_busy(task, False)
        return {
            "frames": figures["frames"],
            "duration": round(figures["bytes"] * 8e-3 / figures["kilobits_per_second"], 6),
            "width": figures["width"],
            "height": figures["height"],
            "seconds": round(time.monotonic() - start, 3),
            "decoder": "nvdec" if figures["decoded_on_gpu"] else "cpu",
            "notices": "; ".join(running.notices).replace(source, task.input) or None,
        }

    def tick(self) -> list[Task]:
        """Gives those that have hung."""
        running = list(self._running.values())
        self._watchdog.tick([each.watch for each in running])
        return [each.task for each in running if self._watchdog.has_hung(each.watch)]

    def _keep_notice(self, message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        if category is warpenc.WarpencWarning and (running := self._running.get(threading.get_ident())):
            running.notices.append(str(message))
