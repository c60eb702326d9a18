"""warpenc-batch on a folder of short files, beside ffmpeg with libx264 and beside the decoders alone."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from importlib.util import find_spec
from math import ceil
from pathlib import Path

from driver.bench import Bench
from driver.clips import Clip, long_run_clips
from driver.long_file import run
from driver.made_clips import SCALER, ffmpeg_program
from driver.ray_nodes import RayNodes
from driver.speed import median_run
from driver.tables import number, print_table
from driver.worker import BenchmarkError, Json

FPS = 30
FRAMES = 5 * FPS
HEIGHT = 720
PEER_FILES_PER_CORE = 2
NVDEC_PROCESSES = 14  # Two for each engine of an H100.
DECODING_SECONDS = 4


def _make_sources(bench: Bench) -> list[Path]:
    """Each master, forwards and backwards, in H.264 with a tone in AAC."""
    height = min(HEIGHT, long_run_clips(bench.clips)[0].height)
    size = f"{round(height * 8 / 9) * 2}:{height}"

    def make(clip: Clip) -> Path:
        path = bench.scratch / f"source-{clip.name}.mp4"
        graph = f"scale={size}:{SCALER},setsar=1,split[a][b];[b]reverse[back];[a][back]concat"
        graph += f",loop=-1:{2 * clip.frames},settb=1/{FPS},setpts=N"
        inputs = ["-i", clip.path, "-f", "lavfi", "-i", f"sine=d={FRAMES / FPS}", "-filter_complex", graph]
        coding = ["-r", FPS, "-t", FRAMES / FPS, "-c:v", "libx264", "-preset", "veryfast", "-crf", 20, "-c:a", "aac"]
        run(ffmpeg_program(bench.programs), "-y", *inputs, *coding, path)
        return path

    with ThreadPoolExecutor() as pool:
        return list(pool.map(make, bench.clips))


def _time_batch(bench: Bench, folder: Path, flags: list[str], environment: dict[str, str]) -> Json:
    options, output, table = bench.options, bench.scratch / "dataset-out", bench.scratch / "dataset.jsonl"
    settings = [f"--{key}={value}" for key, value in options.for_encoder("warpenc", options.presets[0]).items()]
    command = [sys.executable, "-m", "warpenc.batch", str(folder), f"--output={output}", f"--results={table}", "-q"]
    shutil.rmtree(output, ignore_errors=True)
    start = time.perf_counter()
    subprocess.run([*command, *settings, *flags], check=True, env=environment)
    seconds = time.perf_counter() - start
    rows = [json.loads(line) for line in table.read_text().splitlines()]
    shutil.rmtree(output)
    if [(row["status"], row["frames"]) for row in rows] != [("done", FRAMES)] * options.dataset_files:
        raise BenchmarkError(f"warpenc-batch did not do each file whole: see {table}")
    by_nvdec = sum(row["decoder"] == "nvdec" for row in rows) / len(rows)
    return {"seconds": seconds, "fps": len(rows) * FRAMES / seconds, "by_nvdec": by_nvdec}


def _peer_speed(bench: Bench, sources: list[Path]) -> float:
    """From the time of each process, so that the cores that fall idle at a sample's end do not count against it."""
    cores = bench.options.cores

    def transcode(index: int) -> float:
        output = bench.scratch / f"peer-{index}.mp4"
        coding = ["-c:v", "libx264", "-preset", "medium", "-crf", 23, "-threads", 1, "-c:a", "copy"]
        source = sources[index % len(sources)]
        seconds = run(ffmpeg_program(bench.programs), "-y", "-threads", 1, "-i", source, *coding, output)[0]
        output.unlink()
        return seconds

    count = ceil(PEER_FILES_PER_CORE * cores / len(sources)) * len(sources)
    with ThreadPoolExecutor(cores) as pool:
        return cores * count * FRAMES / sum(pool.map(transcode, range(count)))


def _decoding_speed(bench: Bench, sources: list[Path], on_gpu: int, on_cpu: int) -> float:
    """Of so many processes that only decode, over some seconds in which all have started."""
    nvdec = ["-hwaccel", "cuda", "-hwaccel_device", str(bench.gpu), "-hwaccel_output_format", "cuda"]
    logs = [bench.scratch / f"decoding-{index}.log" for index in range(on_gpu + on_cpu)]

    def frames() -> list[int]:
        if any(process.poll() is not None for process in processes):
            raise BenchmarkError("ffmpeg has stopped decoding")
        return [max(map(int, re.findall(r"^frame=(\d+)", log.read_text(), re.M)), default=0) for log in logs]

    with ExitStack() as cleanup:
        processes = []
        for index, log in enumerate(logs):
            turn = sources[index % len(sources) :] + sources[: index % len(sources)]
            log.with_suffix(".txt").write_text("".join(f"file '{path.name}'\n" for path in turn) * 5000)
            log.write_text("")
            command = [ffmpeg_program(bench.programs), "-v", "error", "-stats_period", "0.05", "-progress", str(log)]
            command += [*nvdec * (index < on_gpu), "-threads", "1", "-f", "concat", "-safe", "0", "-i"]
            command += [str(log.with_suffix(".txt")), "-an", "-fps_mode", "passthrough", "-f", "null", "-"]
            processes.append(cleanup.enter_context(subprocess.Popen(command, stdin=subprocess.DEVNULL)))
            cleanup.callback(processes[-1].kill)
        while min(frames()) < 2:
            time.sleep(0.1)
        before, start = sum(frames()), time.perf_counter()
        time.sleep(min(DECODING_SECONDS, bench.options.dataset_files / 10))
        return (sum(frames()) - before) / (time.perf_counter() - start)


def measure_dataset(bench: Bench) -> list[Json]:
    if not (package := find_spec("warpenc")) or not package.origin:
        raise BenchmarkError("the part 'dataset' needs the Python package")
    environment = os.environ | {"PYTHONPATH": str(Path(package.origin).parents[1])}
    options, sources, folder = bench.options, _make_sources(bench), bench.scratch / "dataset"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for index in range(options.dataset_files):
        (folder / f"{index:06}.mp4").hardlink_to(sources[index % len(sources)])

    def batch(name: str, flags: list[str], variables: dict[str, str]) -> Json:
        runs = [_time_batch(bench, folder, flags, environment | variables) for _ in range(options.runs)]
        return {"way": name} | median_run(runs)

    results = [batch("warpenc-batch", [], {})]
    results += [batch(f"with {flags}", shlex.split(flags), {}) for flags in options.dataset_flags]
    if find_spec("ray"):
        with closing(RayNodes(environment, options.cores, gpus=int(bench.gpu is not None))) as ray:
            results.append(batch("through Ray", [f"--address={ray.address}"], ray.variables))
    results.append({"way": f"{options.cores} ffmpeg with libx264 medium", "fps": _peer_speed(bench, sources)})
    decoders = {"the CPU's decoders alone": (0, options.cores)}
    if bench.gpu is not None:
        decoders |= {"NVDEC alone": (NVDEC_PROCESSES, 0), "both alone": (NVDEC_PROCESSES, options.cores)}
    results += [{"way": way, "fps": _decoding_speed(bench, sources, *counts)} for way, counts in decoders.items()]

    ours = results[0]["fps"]
    rows = [
        [r["way"], number(r["fps"]), f"{ours / r['fps']:.2f}", number(r.get("by_nvdec"), "{:.0%}")] for r in results
    ]
    header = ["Way", "Frames/s", "warpenc-batch over this", "Files by NVDEC"]
    print_table(f"{options.dataset_files:,} files of {FRAMES} frames, whole process", header, rows)
    return results
