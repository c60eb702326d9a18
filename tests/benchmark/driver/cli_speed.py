"""The long run through the command-line program, from a Y4M file in RAM."""

import mmap
import os
import re
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean, geometric_mean

from driver.bench import Bench
from driver.clips import Clip, long_run_clips
from driver.speed import median_run
from driver.tables import number, print_table
from driver.worker import BenchmarkError, Json

SUMMARY_SPEED = re.compile(r"([0-9.]+) frames/s after start-up")


def _write_long_clip(clip: Clip, frames: int, target: int) -> None:
    """Plays the clip forwards and backwards. Writing over the last clip saves the kernel finding 7 GB of new pages."""
    start, size, period = len(clip.header), clip.record_bytes, max(1, 2 * clip.frames - 2)
    os.ftruncate(target, start + frames * size)
    os.pwrite(target, clip.header, 0)
    with clip.path.open("rb") as source, mmap.mmap(target, 0) as output, memoryview(output) as view:

        def copy(frame: int) -> None:
            phase = min(frame % period, period - frame % period)
            os.preadv(source.fileno(), [view[start + frame * size : start + (frame + 1) * size]], start + phase * size)

        with ThreadPoolExecutor() as pool:
            list(pool.map(copy, range(frames)))


def _run(bench: Bench, preset: str, folder: Path) -> Json:
    settings = bench.options.for_encoder("warpenc", preset)
    output = folder / ("long.m4v" if settings.get("codec") == "mpeg4" else "long.264")
    command: list[str | Path] = [bench.programs / "warpenc", folder / "long.y4m", "-o", output]
    flags = [f"--{key}={value}" for key, value in settings.items()]
    before, start = os.times(), time.perf_counter()
    process = subprocess.run([*command, "--overwrite", *flags], stderr=subprocess.PIPE, text=True, check=False)
    seconds, after = time.perf_counter() - start, os.times()
    summary = SUMMARY_SPEED.search(process.stderr)
    if process.returncode != 0 or not summary:
        raise BenchmarkError(f"the command-line program failed: {process.stderr.strip()}")
    cpu_seconds = after.children_user + after.children_system - before.children_user - before.children_system
    fps = float(summary[1])
    return {
        "seconds": bench.options.frames / fps,
        "fps": fps,
        "whole_process_fps": bench.options.frames / seconds,
        "cores": cpu_seconds / seconds,
    }


def _summarise(bench: Bench, preset: str, clips: dict[str, Json]) -> Json:
    result: Json = {"preset": preset, "frames": bench.options.frames}
    result |= {key: geometric_mean(clip[key] for clip in clips.values()) for key in ("fps", "whole_process_fps")}
    result |= {"cores": fmean(clip["cores"] for clip in clips.values()), "clips": clips}
    rows = [
        [name, *(number(figures[key], "{:,.1f}") for key in ("fps", "whole_process_fps", "cores"))]
        for name, figures in (clips | {"all": result}).items()
    ]
    header = ["Clip", "Frames/s, start-up aside", "Frames/s, whole process", "Cores"]
    print_table(f"Long run: warpenc {preset} from a Y4M file in RAM, {bench.options.frames} frames", header, rows)
    if library := bench.long_runs.get(("warpenc", preset)):
        result["share_of_library"] = result["fps"] / library["fps"]
        print(f"\nStart-up aside, that is {result['share_of_library']:.0%} of the library's speed")
    return result


def measure_cli(bench: Bench) -> list[Json]:
    if "warpenc" not in bench.workers:
        return []
    figures: dict[str, dict[str, Json]] = {preset: {} for preset in bench.options.presets}
    # A memory file, because containers often keep /dev/shm small, and because it cannot be left behind.
    with os.fdopen(os.memfd_create("long.y4m"), "r+b") as memory, tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "long.y4m").symlink_to(f"/proc/{os.getpid()}/fd/{memory.fileno()}")
        for clip in long_run_clips(bench.clips):
            _write_long_clip(clip, bench.options.frames, memory.fileno())
            for preset, clips in figures.items():
                clips[clip.name] = median_run([_run(bench, preset, folder) for _ in range(bench.options.runs)])
    return [_summarise(bench, preset, clips) for preset, clips in figures.items()]
