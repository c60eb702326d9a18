"""Many short clips at once, through the Python package. It needs PyTorch."""

import functools
import shutil
import threading
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any

from driver.bench import Bench
from driver.tables import number, print_table
from driver.tensors import load_rgb
from driver.worker import Json

CLIP_FRAMES = 49
# Clips are cut from so many frames of each master, each from another start.
MASTER_FRAMES = 120
ROWS: list[tuple[tuple[int, int], dict[str, str]]] = [((832, 480), {}), ((256, 256), {}), ((640, 480), {"keyint": "2"})]
CAMERA_SIZE = (256, 256)
COLUMNS = {
    "frames/s": "{:,.0f}",
    "files/s": "{:,.0f}",
    "peak GPU memory, MB": "{:,.0f}",
    "host cores": "{:.1f}",
    "calling thread, us a file": "{:,.0f}",
    "bits a pixel": "{:.4f}",
}


class _Trials:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._torch, self._warpenc = map(import_module, ("torch", "warpenc"))
        self._device = "cpu" if bench.gpu is None else f"cuda:{bench.gpu}"
        self._folder = bench.scratch / "batch"
        self._masters = functools.cache(self._load_masters)

    def _load_masters(self, size: tuple[int, int]) -> Any:
        """(masters, frames, height, width, 3). A short one plays forwards and backwards."""
        masters = []
        for clip in self._bench.clips:
            video = load_rgb(clip, self._device, size, MASTER_FRAMES)
            turn = [*range(len(video)), *range(len(video) - 2, 0, -1)]
            masters.append(video[[turn[index % len(turn)] for index in range(MASTER_FRAMES)]])
        return self._torch.stack(masters)

    def _cuts(self, size: tuple[int, int], count: int) -> list[tuple[int, int]]:
        """Each clip's master and first frame."""
        masters = len(self._masters(size))
        return [(index % masters, index // masters % (MASTER_FRAMES - CLIP_FRAMES + 1)) for index in range(count)]

    def clips(self, size: tuple[int, int], settings: dict[str, str], series: Callable[[Any], Any]) -> Json:
        masters, options = self._masters(size), self._bench.options
        clips = [masters[master, first:][:CLIP_FRAMES] for master, first in self._cuts(size, options.batch_clips)]
        paths = [str(self._folder / f"{index}.mp4") for index in range(len(clips))]
        return self._measure(
            lambda: self._warpenc.encode_many(series(clips), paths, workers=options.batch_workers, **settings), size
        )

    def cameras(self, size: tuple[int, int], settings: dict[str, str]) -> Json:
        """Gathering a step's frames stands for the simulator's work, and is counted."""
        masters = self._masters(size)
        which, first = self._torch.tensor(self._cuts(size, self._bench.options.cameras), device=self._device).T

        def run() -> None:
            with self._warpenc.CameraWriter(self._folder / "{camera}-{episode}.mp4", **settings) as writer:
                for step in range(CLIP_FRAMES):
                    writer.write(masters[which, first + step])

        return self._measure(run, size)

    def _measure(self, run: Callable[[], object], size: tuple[int, int]) -> Json:
        """The run that warms the process is the one whose memory is watched."""
        self._empty_folder()
        peak = self._peak_megabytes(run)
        times = []
        for _ in range(self._bench.options.runs):
            self._empty_folder()
            clocks = (time.perf_counter, time.process_time, time.thread_time)
            starts = [clock() for clock in clocks]
            run()
            times.append([clock() - start for clock, start in zip(clocks, starts, strict=True)])
        seconds, of_process, of_thread = map(median, zip(*times, strict=True))
        sizes = [Path(path).stat().st_size for path in self._folder.iterdir()]
        frames = len(sizes) * CLIP_FRAMES
        figures = (frames / seconds, len(sizes) / seconds, peak, of_process / seconds, 1e6 * of_thread / len(sizes))
        return dict(zip(COLUMNS, (*figures, 8 * sum(sizes) / (frames * size[0] * size[1])), strict=True))

    def _empty_folder(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir()

    def _peak_megabytes(self, run: Callable[[], object]) -> float | None:
        """What the card loses of its free memory, from a start at which warpenc keeps none."""
        self._warpenc.release_memory()
        if self._bench.gpu is None:
            run()
            return None
        cuda, has_ended = self._torch.cuda, threading.Event()
        cuda.synchronize(self._device)
        cuda.empty_cache()
        free = [cuda.mem_get_info(self._device)[0]]

        def watch() -> None:
            while not has_ended.wait(0.005):
                free.append(cuda.mem_get_info(self._device)[0])

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            run()
        finally:
            has_ended.set()
            watcher.join()
        return float(free[0] - min(*free, cuda.mem_get_info(self._device)[0])) / 1e6


def measure_batch(bench: Bench) -> list[Json]:
    trials, options, results = _Trials(bench), bench.options, []
    for preset in options.presets:
        settings = {key.replace("-", "_"): value for key, value in options.for_encoder("warpenc", preset).items()}
        rows = {}
        for size, own in ROWS:
            name = ", ".join([f"{options.batch_clips} clips of {size[0]}x{size[1]}", *map("=".join, own.items())])
            rows[name] = trials.clips(size, settings | own, list)
        name = f"of {CAMERA_SIZE[0]}x{CAMERA_SIZE[1]}"
        rows[f"{options.batch_clips} clips {name}, from an iterator"] = trials.clips(CAMERA_SIZE, settings, iter)
        rows[f"{options.cameras} cameras {name}"] = trials.cameras(CAMERA_SIZE, settings)
        print_table(
            f"Batches of {CLIP_FRAMES} frames a file, {preset}",
            ["Batch", *COLUMNS],
            [[name, *(number(row[key], form) for key, form in COLUMNS.items())] for name, row in rows.items()],
        )
        results += [{"batch": name, "preset": preset} | row for name, row in rows.items()]
    return results
