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


def _worst(frames: list[float]) -> float:
    return fmean(sorted(frames)[: math.ceil(WORST_SHARE * len(frames))])


def _point(bench: Bench, task: Task, settings: dict[str, str], measured: Json) -> Json:
    clip, crf = task
    point: Json = {"clip": clip.name, "set": "small" if bench.options.small else "full"}
    point |= {"preset": settings["preset"], "tune": settings["tune"], "crf": crf}
    point |= {key: measured[key] for key in ("bytes", "psnr", "plane_psnr", "ssim")}
    point |= {f"worst_{metric}": _worst(measured[f"frame_{metric}"]) for metric in ("psnr", "ssim")}
    point |= {"frame_types": "".join(measured["frame_types"]), "frame_bytes": measured["frame_bytes"]}
    return point | {key: [round(value, 2) for value in measured[key]] for key in ("frame_psnr", "frame_ssim")}


def _measure(bench: Bench, encoder: str, tasks: list[Task], settings: dict[str, str]) -> Iterator[tuple[Task, Json]]:
    # The largest first, so that no core is left with a long job at the end.
    tasks = sorted(tasks, key=lambda task: (-task[0].path.stat().st_size, task[1]))
    jobs = [{"clip": clip.path, "options": settings | {"crf": str(crf)}} for clip, crf in tasks]
    for index, measured in bench.workers[encoder].points(jobs, bench.options.cores):
        clip, crf = tasks[index]
        if "error" in measured:
            bench.fail(f"{encoder}, {clip.name}, CRF {crf}: {measured['error']}")
        else:
            yield tasks[index], _point(bench, tasks[index], settings, measured)


def _warpenc_points(bench: Bench, preset: str, metric: str) -> dict[Task, Json]:
    settings = {"tune": metric} | bench.options.for_encoder("warpenc", preset)
    if bench.options.check:
        settings["recon"] = "1"
    return dict(_measure(bench, "warpenc", list(product(bench.clips, CRFS)), settings))


def _x264_points(bench: Bench, preset: str, metric: str) -> dict[Task, Json]:
    # On one thread x264 compresses best, and its points do not depend on the host's core count.
    settings = bench.options.for_encoder("x264", preset, tune=metric, threads="1")
    with ThreadPoolExecutor() as pool:
        hashes = dict(zip(bench.clips, pool.map(content_hash, bench.clips), strict=True))
    method = f"{bench.workers['x264'].facts['version']}/{settings['preset']}/{metric}"
    keys = {(clip, crf): f"{hashes[clip]}/{method}/{crf}" for clip, crf in product(bench.clips, CRFS)}
    cache = PointCache(bench.options.cache)
    if missing := [task for task, key in keys.items() if key not in cache.points]:
        print(f"\nMaking {len(missing)} points of x264 {settings['preset']} that {bench.options.cache} lacks")
    for task, point in _measure(bench, "x264", missing, settings):
        cache.add(keys[task], point)
    return {task: cache.points[key] for task, key in keys.items() if key in cache.points}


def _bd_rate(bench: Bench, curves: Json, key: str) -> float | None:
    def curve(encoder: str) -> list[Json]:
        return [{"bytes": point["bytes"], "decibels": point[key]} for point in curves[encoder]]

    if any(len(curves.get(encoder, ())) < len(CRFS) for encoder in ("warpenc", "x264")):
        return None
    percent: float | None = bench.workers["x264"].ask("bd_rate", anchor=curve("x264"), test=curve("warpenc"))["percent"]
    return percent


def _print(result: Json, encoders: list[str]) -> None:
    metric = result["metric"]

    def shown_point(points: list[Json]) -> str:
        return next((f"{p['bytes'] / 1000:,.1f} kB {p[metric]:.2f} dB" for p in points if p["crf"] == CRFS[1]), "-")

    def row(name: str, rate: float | None, worst_rate: float | None, points: list[str]) -> list[str]:
        return [name, number(rate, "{:+.1f}%"), number(worst_rate, "{:+.1f}%"), *points]

    rows = [
        row(name, clip["bd_rate"], clip["worst_frames_bd_rate"], [shown_point(clip[encoder]) for encoder in encoders])
        for name, clip in result["clips"].items()
    ]
    blank = [""] * len(encoders)
    rows += [row("mean", result["mean"], None, blank), row("worst clip", result["worst_clip"], None, blank)]
    header = ["Clip", "BD-rate", "Worst 5% of frames", *(f"{encoder} at CRF {CRFS[1]}" for encoder in encoders)]
    print_table(f"{metric.upper()}: {result['preset']} against x264 {result['against']}", header, rows)


def _compare(bench: Bench, preset: str, metric: str) -> Json:
    sources = {"warpenc": _warpenc_points, "x264": _x264_points}
    points = {encoder: sources[encoder](bench, preset, metric) for encoder in bench.workers}
    clips: dict[str, Json] = {}
    for clip in bench.clips:
        curves = {name: [made[clip, crf] for crf in CRFS if (clip, crf) in made] for name, made in points.items()}
        clips[clip.name] = {
            "bd_rate": _bd_rate(bench, curves, metric),
            "worst_frames_bd_rate": _bd_rate(bench, curves, f"worst_{metric}"),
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
    _print(result, list(points))
    return result


def measure_quality(bench: Bench) -> list[Json]:
    return [_compare(bench, preset, metric) for preset in bench.options.presets for metric in bench.options.metrics]
