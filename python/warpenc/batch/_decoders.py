"""Runs transcodes side by side on one device, and tells which of them stand still."""

import os
import queue
import threading
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import warpenc
from warpenc import _native
from warpenc.batch._capacity import Capacity
from warpenc.batch._rows import Task

# Of a worker's part of the GPU's memory. The rest is for NVDEC, the driver, and a second process after a crash.
_ENCODERS_SHARE = 0.5


class _Watch:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.notices: list[str] = []
        self.frames = 0
        self.idle_ticks = 0

    def progress(self, progress: warpenc.Progress) -> None:
        if progress.frames != self.frames:
            self.frames, self.idle_ticks = progress.frames, 0


class Decoders:
    """A task takes whichever decoder is free, so the faster kind gets more of them. It owns the process's warnings."""

    def __init__(self, device: str, capacity: Capacity, on_busy: Callable[[Task, bool], None]) -> None:
        self._device, self._threads, self._on_busy = device, capacity.decode_threads, on_busy
        self._free = queue.SimpleQueue[bool]()
        for index in range(capacity.jobs):
            self._free.put(index < capacity.jobs - capacity.cpu_decoders)
        self._watches: dict[int, _Watch] = {}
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
        watch = self._watches[threading.get_ident()] = _Watch(task)
        self._on_busy(task, True)
        start = time.monotonic()
        options: dict[str, Any] = {"device": self._device, "no_nvdec": not uses_nvdec, "decode_threads": self._threads}
        options |= task.settings
        try:
            figures = warpenc.transcode(source, output, overwrite=True, progress=watch.progress, **options)
        except RuntimeError as error:
            error.args = (str(error).replace(source, task.input),)  # The user does not know a copy's name.
            raise
        finally:
            del self._watches[threading.get_ident()]
            self._free.put(uses_nvdec)
        self._on_busy(task, False)
        return {
            "frames": figures["frames"],
            "duration": round(figures["bytes"] * 8e-3 / figures["kilobits_per_second"], 6),
            "width": figures["width"],
            "height": figures["height"],
            "seconds": round(time.monotonic() - start, 3),
            "decoder": "nvdec" if figures["decoded_on_gpu"] else "cpu",
            "notices": "; ".join(watch.notices).replace(source, task.input) or None,
        }

    def tick(self, most: float) -> list[Task]:
        """Those that have given no frame for more than so many calls. A clock would count a suspended machine too."""
        watches = list(self._watches.values())
        for watch in watches:
            watch.idle_ticks += 1
        return [watch.task for watch in watches if watch.idle_ticks > most]

    def _keep_notice(self, message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        if category is warpenc.WarpencWarning and (watch := self._watches.get(threading.get_ident())):
            watch.notices.append(str(message))
