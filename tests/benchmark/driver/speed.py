"""Speed through the library: the long run, the short clip and latency."""

import math
from dataclasses import dataclass, field
from itertools import product
from statistics import fmean, geometric_mean, median

from driver.bench import Bench
from driver.clips import Clip, long_run_clips, short_run_clip
from driver.options import PRESETS
from driver.tables import number, print_table
from driver.worker import Json

MEGABYTE = 1e6
LATENCY_RATE = 60
LATENCY_RANKS = {"median_ms": 0.5, "p99_ms": 0.99, "max_ms": 1.0}
SHORT_TIMES = {"ms": "total_seconds", "open_ms": "open_seconds", "encoding_ms": "seconds", "close_ms": "close_seconds"}


@dataclass(frozen=True)
class LongRun:
    encoder: str
    preset: str
    clips: list[Clip]
    frames: int
    settings: dict[str, str] = field(default_factory=dict)
    placement: Json = field(default_factory=dict)  # Empty for ordinary host memory.
    runs: int | None = None


def median_run(runs: list[Json]) -> Json:
    """Of an even number, the slower of the middle two."""
    return sorted(runs, key=lambda run: run["seconds"])[len(runs) // 2]


def gpu_placement(bench: Bench, encoder: str) -> Json:
    """The request's field that puts the frames in GPU memory, where the encoder can take them from there."""
    return {"gpu": bench.gpu} if encoder == "warpenc" and bench.gpu is not None else {}


def _case(encoder: str, settings: dict[str, str], placement: Json) -> Json:
    memory = "GPU" if "gpu" in placement else "borrowed" if placement else "host"
    return {"encoder": encoder, "preset": settings["preset"], "frames_in": memory}


def _label(case: Json) -> list[str]:
    return [f"{case['encoder']} {case['preset']}", case["frames_in"]]


def _long_run_frames(bench: Bench, encoder: str, preset: str) -> int:
    if encoder == "warpenc":
        return bench.options.frames
    enough = 150 if PRESETS.index(preset) >= PRESETS.index("slower") else 600
    return bench.options.x264_frames or min(enough, bench.options.frames)


def _clip_figures(runs: list[Json], frames: int) -> Json:
    run = median_run(runs)
    return {
        "fps": frames / run["seconds"],
        "fps_of_runs": [frames / each["seconds"] for each in runs],
        "cores": run["cpu_seconds"] / run["seconds"],
        "cpu_ms_per_frame": 1000 * run["cpu_seconds"] / frames,
        "kbit_per_frame": run["bytes"] / 125 / frames,
        "gpu_mb": run["facts"]["device_bytes"] / MEGABYTE if run["facts"]["on_gpu"] else 0,
        "host_mb": run["host_bytes"] / MEGABYTE,
        "pinned_mb": run["facts"]["pinned_bytes"] / MEGABYTE,
        "stage_ms_per_frame": {name: 1000 * total / frames for name, total in run["facts"]["stage_seconds"].items()},
    }


def _print_long_run(result: Json) -> None:
    columns = {
        "Frames/s": ("fps", "{:,.1f}"),
        "kbit/frame": ("kbit_per_frame", "{:,.1f}"),
        "Cores": ("cores", "{:.1f}"),
        "CPU ms/frame": ("cpu_ms_per_frame", "{:.2f}"),
        "GPU MB": ("gpu_mb", "{:,.0f}"),
        "Host MB": ("host_mb", "{:,.0f}"),
        "Pinned MB": ("pinned_mb", "{:,.0f}"),
    }
    clips = result["clips"]
    rows = [
        [name, *(number(figures.get(key), pattern) for key, pattern in columns.values())]
        for name, figures in (clips | {"all": result}).items()
    ]
    title = "Long run: {} from {} memory".format(*_label(result))
    rate = f"CRF {result['crf']}" if result["crf"] else f"QP {result['qp']}"
    print_table(f"{title}, {result['height']}p, {rate}, {result['frames']} frames", ["Clip", *columns], rows)

    stages = [clip["stage_ms_per_frame"] for clip in clips.values()]
    if rows := [[name, *(number(times.get(name), "{:.3f}") for times in stages)] for name in stages[0]]:
        print_table("Stages, ms a frame", ["Stage", *clips], rows)


def long_run(bench: Bench, run: LongRun, *, show: bool = True) -> Json:
    settings = bench.options.for_encoder(run.encoder, run.preset, **run.settings)
    request = {"options": settings, "frames": run.frames, "runs": run.runs or bench.options.runs, **run.placement}
    worker = bench.workers[run.encoder]
    clips = {
        clip.name: _clip_figures(worker.ask("speed", clip=clip.path, **request)["runs"], run.frames)
        for clip in run.clips
    }
    result = _case(run.encoder, settings, run.placement)
    result |= {
        "frames": run.frames,
        "height": run.clips[0].height,
        "crf": settings.get("crf"),
        "qp": settings.get("qp"),
    }
    for keys, combine in (
        (("fps", "kbit_per_frame"), geometric_mean),
        (("cores", "cpu_ms_per_frame"), fmean),
        (("gpu_mb", "host_mb", "pinned_mb"), max),
    ):
        result |= {key: combine([clip[key] for clip in clips.values()]) for key in keys}
    result["clips"] = clips
    if show:
        _print_long_run(result)
    return result


def usual_long_run(bench: Bench, encoder: str, preset: str) -> Json:
    key = (encoder, bench.options.for_encoder(encoder, preset)["preset"])
    if key not in bench.long_runs:
        run = LongRun(encoder, preset, long_run_clips(bench.clips), _long_run_frames(bench, *key))
        bench.long_runs[key] = long_run(bench, run)
    return bench.long_runs[key]


def measure_long_run(bench: Bench) -> list[Json]:
    return [usual_long_run(bench, encoder, preset) for preset, encoder in product(bench.options.presets, bench.workers)]


def measure_gpu_long_run(bench: Bench) -> list[Json]:
    if bench.gpu is None:
        print("\nLong run from GPU memory: left out, since warpenc is not running on a GPU")
        return []
    clips, frames, placement = long_run_clips(bench.clips), bench.options.frames, gpu_placement(bench, "warpenc")
    return [
        long_run(bench, LongRun("warpenc", preset, clips, frames, {}, placement)) for preset in bench.options.presets
    ]


def measure_short_clip(bench: Bench) -> list[Json]:
    clip = short_run_clip(bench.clips)
    results = []
    for preset, encoder in product(bench.options.presets, bench.workers):
        settings = bench.options.for_encoder(encoder, preset)
        placement = gpu_placement(bench, encoder)
        request = {"clip": clip.path, "options": settings, "frames": clip.frames, "runs": bench.options.runs + 1}
        runs = bench.workers[encoder].ask("speed", **request, **placement)["runs"][1:]  # The first warms the process.
        figures = {name: 1000 * median(run[key] for run in runs) for name, key in SHORT_TIMES.items()}
        results.append(_case(encoder, settings, placement) | {"clip": clip.name} | figures)
    rows = [[*_label(result), *(f"{result[name]:,.1f}" for name in SHORT_TIMES)] for result in results]
    header = ["Encoder", "Frames in", "Open to close, ms", "Open", "Encoding", "Close"]
    print_table(f"Short clip: {clip.frames} frames of {clip.name}", header, rows)
    return results


def _latency(bench: Bench, encoder: str, preset: str) -> Json:
    settings = bench.options.for_encoder(encoder, preset, tune="zerolatency")
    placement = gpu_placement(bench, encoder)
    request = {"options": settings, "frames": bench.options.latency_frames, "rate": LATENCY_RATE, **placement}
    times = sorted(
        1000 * seconds
        for clip in long_run_clips(bench.clips)
        for seconds in bench.workers[encoder].ask("latency", clip=clip.path, **request)["seconds"]
    )
    figures = {name: times[math.ceil(share * len(times)) - 1] for name, share in LATENCY_RANKS.items()}
    return _case(encoder, settings, placement) | figures


def measure_latency(bench: Bench) -> list[Json]:
    results = [_latency(bench, encoder, preset) for preset, encoder in product(bench.options.presets, bench.workers)]
    rows = [[*_label(result), *(f"{result[name]:,.2f}" for name in LATENCY_RANKS)] for result in results]
    print_table("Latency from send to packet, ms", ["Encoder", "Frames in", "Median", "p99", "Most"], rows)
    return results
