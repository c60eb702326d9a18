"""How the two encoders look at their defaults: VMAF-NEG, ColorVideoVDP, and the detail that they keep."""

import math
from importlib.util import find_spec
from itertools import pairwise
from statistics import fmean

from driver.bench import Bench
from driver.cache import PointCache
from driver.clips import Clip, content_hash
from driver.made_clips import ffmpeg_program
from driver.quality import CRFS, bd_rate
from driver.tables import number, print_table
from driver.worker import BenchmarkError, Json

# The BD-rates in percent, then differences in points. Each with whether more is worse.
COLUMNS = {
    "vmaf": ("VMAF-NEG, %", True),
    "worst_vmaf": ("Its worst tenth, %", True),
    "cvvdp": ("ColorVideoVDP, %", True),
    "detail": ("Detail at the same size", False),
    "same_crf": ("VMAF-NEG at the same CRF", False),
}


def _measure(bench: Bench, clip: Clip, encoder: str, settings: dict[str, str]) -> list[Json]:
    from driver.viewer import Viewer

    jobs: list[Json] = [
        {"clip": clip.path, "options": settings | {"crf": str(crf)}, "save": bench.scratch / f"looks-{crf}.h264"}
        for crf in CRFS
    ]
    coded = dict(bench.workers[encoder].points(jobs, bench.options.cores))
    if errors := [point["error"] for point in coded.values() if "error" in point]:
        raise BenchmarkError(f"{encoder}, {clip.name}: {errors[0]}")
    viewer = Viewer(clip, ffmpeg_program(bench.programs))
    return [{"bytes": coded[index]["bytes"]} | viewer.score(job["save"]) for index, job in enumerate(jobs)]


def _x264_points(bench: Bench, clip: Clip, preset: str) -> list[Json]:
    settings = bench.options.for_encoder("x264", preset, threads="1")
    key = f"{content_hash(clip)}/{bench.workers['x264'].facts['version']}/{settings['preset']}/looks"
    cache = PointCache(bench.options.cache)
    if key not in cache.points:
        cache.add(key, {"points": _measure(bench, clip, "x264", settings)})
    points: list[Json] = cache.points[key]["points"]
    return points


def _detail_at(points: list[Json], size: int) -> float:
    """Straight in the logarithm of the size, between the two nearest points."""
    pairs = list(pairwise(points))
    large, small = next((pair for pair in pairs if pair[1]["bytes"] <= size), pairs[-1])
    way = math.log(size / small["bytes"]) / math.log(large["bytes"] / small["bytes"])
    return float(small["detail"] + way * (large["detail"] - small["detail"]))


def _compare_clip(bench: Bench, clip: Clip, preset: str) -> Json:
    theirs = _x264_points(bench, clip, preset)
    ours = _measure(bench, clip, "warpenc", bench.options.for_encoder("warpenc", preset))
    return {key: bd_rate(bench, theirs, ours, key) for key in ("vmaf", "worst_vmaf", "cvvdp")} | {
        "detail": ours[1]["detail"] - _detail_at(theirs, ours[1]["bytes"]),
        "same_crf": fmean(own["vmaf"] - other["vmaf"] for own, other in zip(ours, theirs, strict=True)),
        "warpenc": ours,
        "x264": theirs,
    }


def _compare(bench: Bench, preset: str) -> Json:
    clips = {clip.name: _compare_clip(bench, clip, preset) for clip in bench.clips}
    result: Json = {"preset": preset, "clips": clips, "mean": {}, "worst_clip": {}}
    for key, (_, more_is_worse) in COLUMNS.items():
        if None not in (values := [clip[key] for clip in clips.values()]):
            result["mean"][key] = fmean(values)
            result["worst_clip"][key] = max(values) if more_is_worse else min(values)
    rows = clips | {"mean": result["mean"], "worst clip": result["worst_clip"]}
    print_table(
        f"At their defaults: {preset} against x264 {bench.options.peer_preset(preset)}",
        ["Clip", *(title for title, _ in COLUMNS.values())],
        [[name, *(number(row.get(key), "{:+.1f}") for key in COLUMNS)] for name, row in rows.items()],
    )
    return result


def measure_looks(bench: Bench) -> list[Json]:
    if not (find_spec("vmaf_torch") and find_spec("pycvvdp")):
        raise BenchmarkError("the part looks needs two packages: pip install vmaf-torch cvvdp")
    if len(bench.workers) < 2:
        raise BenchmarkError("the part looks needs both encoders")
    return [_compare(bench, preset) for preset in bench.options.presets]
