"""Lossless coding beside x264's: sizes on footage and on masks, and speed."""

from statistics import fmean

from driver.bench import Bench
from driver.clips import Clip, long_run_clips
from driver.made_clips import mask_set
from driver.speed import LongRun, long_run
from driver.tables import number, print_table
from driver.worker import Json

SHORTER = 8  # Than the long run, since a frame takes some thirty times the bits.


def _sizes(bench: Bench, encoder: str, preset: str, clips: list[Clip]) -> dict[str, int]:
    settings = bench.options.for_encoder(encoder, preset, qp="0") | ({"threads": "1"} if encoder == "x264" else {})
    sizes = {}
    jobs = [{"clip": clip.path, "options": settings} for clip in clips]
    for index, point in bench.workers[encoder].points(jobs, bench.options.cores):
        if "error" in point or not point["exact"]:
            bench.fail(f"{encoder}, {clips[index].name}: {point.get('error', 'the decode is not the clip')}")
        else:
            sizes[clips[index].name] = point["bytes"]
    return sizes


def _compare(bench: Bench, preset: str, kind: str, clips: list[Clip]) -> Json:
    sizes = {encoder: _sizes(bench, encoder, preset, clips) for encoder in bench.workers}
    own, peer = sizes.get("warpenc", {}), sizes.get("x264", {})
    excess = {name: 100 * (size / peer[name] - 1) for name, size in own.items() if name in peer}
    mean = fmean(excess.values()) if len(excess) == len(clips) else None
    rows = [
        [name, number(own.get(name)), number(peer.get(name)), number(excess.get(name), "{:+.1f}%")]
        for name in (clip.name for clip in clips)
    ]
    rows.append(["mean", "", "", number(mean, "{:+.1f}%")])
    print_table(f"Lossless {kind} at {preset}, in bytes", ["Clip", "warpenc", "x264", "Against x264"], rows)
    return {"preset": preset, "kind": kind, "bytes": sizes, "excess": excess, "mean": mean}


def measure_lossless(bench: Bench) -> list[Json]:
    sets = {"footage": bench.clips}
    if not bench.options.deep:
        sets["masks"] = mask_set(bench.clips, bench.scratch, bench.programs)
    return [_compare(bench, preset, kind, clips) for preset in bench.options.presets for kind, clips in sets.items()]


def measure_lossless_speed(bench: Bench) -> list[Json]:
    frames = max(1, bench.options.frames // SHORTER)
    return [
        long_run(bench, LongRun(encoder, preset, long_run_clips(bench.clips), frames, {"qp": "0"}))
        for preset in bench.options.presets
        for encoder in bench.workers
    ]
