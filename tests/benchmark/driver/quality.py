"""Compression: rate-distortion points of both encoders, and the BD-rate between them."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from statistics import fmean

from driver.bench import Bench
from driver.cache import PointCache
from driver.clips import Clip, content_hash
from driver.tables import number, print_table
from driver.worker import Json

CRFS = (20, 25, 30, 35)
WORST_SHARE = 0.05

Task = tuple[Clip, int]
Curves = dict[str, list[Json]]  # By the clip's name.


def _worst(frames: list[float]) -> float:
    return fmean(sorted(frames)[: math.ceil(WORST_SHARE * len(frames))])


def _point(bench: Bench, clip: Clip, settings: dict[str, str], measured: Json) -> Json:
    point: Json = {"clip": clip.name, "set": "small" if bench.options.small else "full"}
    point |= {"preset": settings["preset"], "tune": settings.get("tune", "none")}
    point |= {key: measured[key] for key in ("bytes", "psnr", "plane_psnr", "ssim")}
    point |= {f"worst_{metric}": _worst(measured[f"frame_{metric}"]) for metric in ("psnr", "ssim")}
    point |= {"frame_types": "".join(measured["frame_types"]), "frame_bytes": measured["frame_bytes"]}
    return point | {key: [round(value, 2) for value in measured[key]] for key in ("frame_psnr", "frame_ssim")}


def _measure(
    bench: Bench, encoder: str, tasks: list[Task], settings: dict[str, str], knob: str
) -> Iterator[tuple[Task, Json]]:
    # The largest first, so that no core is left with a long job at the end.
    tasks = sorted(tasks, key=lambda task: (-task[0].path.stat().st_size, task[1]))
    jobs = [{"clip": clip.path, "options": settings | {knob: str(value)}} for clip, value in tasks]
    for index, measured in bench.workers[encoder].points(jobs, bench.options.cores):
        clip, value = tasks[index]
        if "error" in measured:
            bench.fail(f"{encoder}, {clip.name}, {knob.upper()} {value}: {measured['error']}")
        else:
            yield tasks[index], _point(bench, clip, settings, measured) | {knob: value}


def _by_clip(bench: Bench, points: dict[Task, Json], values: tuple[int, ...]) -> Curves:
    return {clip.name: [points[clip, value] for value in values if (clip, value) in points] for clip in bench.clips}


def measured_curves(bench: Bench, settings: dict[str, str], values: tuple[int, ...], knob: str = "crf") -> Curves:
    """warpenc's points, at each of the values of the setting `knob`."""
    return _by_clip(bench, dict(_measure(bench, "warpenc", list(product(bench.clips, values)), settings, knob)), values)


def cached_curves(
    bench: Bench, peer: str, settings: dict[str, str], values: tuple[int, ...], knob: str = "crf"
) -> Curves:
    """The same for a peer, whose points are made only once."""
    with ThreadPoolExecutor() as pool:
        hashes = dict(zip(bench.clips, pool.map(content_hash, bench.clips), strict=True))
    method = f"{bench.workers[peer].facts['version']}/{settings['preset']}/{settings.get('tune', 'none')}"
    keys = {(clip, value): f"{hashes[clip]}/{method}/{value}" for clip, value in product(bench.clips, values)}
    cache = PointCache(bench.options.cache)
    if missing := [task for task, key in keys.items() if key not in cache.points]:
        print(f"\nMaking {len(missing)} points of {peer} {settings['preset']} that {bench.options.cache} lacks")
    for task, point in _measure(bench, peer, missing, settings, knob):
        cache.add(keys[task], point)
    return _by_clip(bench, {task: cache.points[key] for task, key in keys.items() if key in cache.points}, values)


def _warpenc_curves(bench: Bench, preset: str, tune: str, crfs: tuple[int, ...]) -> Curves:
    settings = {"tune": tune} | bench.options.for_encoder("warpenc", preset)
    return measured_curves(bench, settings | ({"recon": "1"} if bench.options.check else {}), crfs)


def x264_curves(bench: Bench, preset: str, tune: str, crfs: tuple[int, ...]) -> Curves:
    # On one thread x264 compresses best, and its points do not depend on the host's core count.
    settings = bench.options.for_encoder("x264", preset, threads="1") | ({} if tune == "none" else {"tune": tune})
    return cached_curves(bench, "x264", settings, crfs)


def measure_curves(bench: Bench, preset: str, tune: str, crfs: tuple[int, ...]) -> dict[str, Json]:
    """For each clip, each encoder's points. A point that failed is left out."""
    if (preset, tune, crfs) not in bench.curves:
        sources = {"warpenc": _warpenc_curves, "x264": x264_curves}
        made = {encoder: sources[encoder](bench, preset, tune, crfs) for encoder in bench.workers}
        bench.curves[preset, tune, crfs] = {
            clip.name: {encoder: curves[clip.name] for encoder, curves in made.items()} for clip in bench.clips
        }
    return bench.curves[preset, tune, crfs]


def bd_rate(bench: Bench, anchor: list[Json], test: list[Json], key: str) -> float | None:
    def curve(points: list[Json]) -> list[Json]:
        return [{"bytes": point["bytes"], "decibels": point[key]} for point in points]

    if min(len(anchor), len(test)) < len(CRFS):
        return None
    worker = next(iter(bench.workers.values()))
    percent: float | None = worker.ask("bd_rate", anchor=curve(anchor), test=curve(test))["percent"]
    return percent


def _by_luma(points: list[Json]) -> list[Json]:
    return [point | {"psnr": point["plane_psnr"][0]} for point in points]


def _print(result: Json, encoders: list[str]) -> None:
    metric = result["metric"]

    def shown_point(points: list[Json]) -> str:
        return next((f"{p['bytes'] / 1000:,.1f} kB {p[metric]:.2f} dB" for p in points if p["crf"] == CRFS[1]), "-")

    def row(name: str, rates: list[float | None], points: list[str]) -> list[str]:
        return [name, *(number(rate, "{:+.1f}%") for rate in rates), *points]

    keys = ("bd_rate", "luma_bd_rate", "worst_frames_bd_rate")
    rows = [
        row(name, [clip[key] for key in keys], [shown_point(clip[encoder]) for encoder in encoders])
        for name, clip in result["clips"].items()
    ]
    blank = [""] * len(encoders)
    rows += [
        row("mean", [result["mean"], None, None], blank),
        row("worst clip", [result["worst_clip"], None, None], blank),
    ]
    header = [
        "Clip",
        "BD-rate",
        "Luma alone",
        "Worst 5% of frames",
        *(f"{encoder} at CRF {CRFS[1]}" for encoder in encoders),
    ]
    print_table(f"{metric.upper()}: {result['preset']} against x264 {result['against']}", header, rows)


def _compare(bench: Bench, preset: str, metric: str) -> Json:
    clips: dict[str, Json] = {}
    for name, curves in measure_curves(bench, preset, metric, CRFS).items():
        anchor, test = curves.get("x264", []), curves.get("warpenc", [])
        clips[name] = {
            "bd_rate": bd_rate(bench, anchor, test, metric),
            "luma_bd_rate": bd_rate(bench, _by_luma(anchor), _by_luma(test), "psnr") if metric == "psnr" else None,
            "worst_frames_bd_rate": bd_rate(bench, anchor, test, f"worst_{metric}"),
            **curves,
        }
    rates = [clip["bd_rate"] for clip in clips.values()]
    complete = None not in rates  # A mean that skipped the clip that went wrong would mislead.
    result = {
        "preset": preset,
        "against": bench.options.peer_preset(preset),
        "metric": metric,
        "mean": fmean(rates) if complete else None,
        "worst_clip": max(rates) if complete else None,
        "clips": clips,
    }
    _print(result, list(bench.workers))
    return result


def measure_quality(bench: Bench) -> list[Json]:
    return [_compare(bench, preset, metric) for preset in bench.options.presets for metric in bench.options.metrics]
