"""Rate control on one long clip of hard cuts: accuracy, the buffer, compression beside x264's, and speed."""

from dataclasses import dataclass

from driver.bench import Bench
from driver.cache import PointCache
from driver.clips import Clip, content_hash
from driver.made_clips import JOINED_FPS, joined_clip
from driver.quality import bd_rate
from driver.speed import median_run
from driver.tables import number, print_table
from driver.worker import BenchmarkError, Json

KILOBITS_AT_1080P = (1500, 3000, 6000, 12000)
STARTING_SHARE = 0.9  # Of the buffer: both encoders' default.


@dataclass(frozen=True)
class Mode:
    name: str
    preset: str = "medium"
    tune: str = "psnr"
    two_passes: bool = False
    buffer_frames: int = 0
    compared: bool = True  # With x264.


MODES = (
    Mode("one pass"),
    Mode("two passes", two_passes=True),
    Mode("2 s buffer", buffer_frames=2 * JOINED_FPS, compared=False),
    Mode("1 s buffer", buffer_frames=JOINED_FPS),
    Mode("6-frame buffer", buffer_frames=6, compared=False),
    Mode("live, 1-frame buffer", "veryfast", "psnr,zerolatency", buffer_frames=1),
)


def _bitrates(clip: Clip) -> list[int]:
    """Multiples of the frame rate, so that a buffer of whole frames is whole kilobits, as x264 needs."""
    scale = (clip.width * clip.height / (1920 * 1080)) ** 0.75
    return [JOINED_FPS * max(i + 1, round(scale * rate / JOINED_FPS)) for i, rate in enumerate(KILOBITS_AT_1080P)]


def _rate_settings(kilobits: int, buffer_frames: int) -> dict[str, str]:
    buffer = {"vbv-maxrate": str(kilobits), "vbv-bufsize": str(kilobits * buffer_frames // JOINED_FPS)}
    return {"bitrate": str(kilobits)} | (buffer if buffer_frames else {})


def count_underflows(sizes: list[int], kilobits: int, buffer_frames: int) -> int:
    """The leaky bucket of Annex C, for sizes in bytes and in decoding order."""
    inflow = 1000 * kilobits / JOINED_FPS
    capacity = inflow * buffer_frames
    level, late = STARTING_SHARE * capacity, 0
    for size in sizes:
        late += 8 * size > level
        level = min(max(level - 8 * size, 0) + inflow, capacity)
    return late


def _encode(bench: Bench, encoder: str, clip: Clip, mode: Mode) -> list[Json]:
    rates = _bitrates(clip)
    common = {"threads": "1"} if encoder == "x264" else bench.options.settings
    common = common | {"preset": mode.preset, "tune": mode.tune}

    def settings(kilobits: int, step: int) -> dict[str, str]:
        file = {"stats" if encoder == "x264" else "pass-file": str(bench.scratch / f"{encoder}-{kilobits}.pass")}
        return common | _rate_settings(kilobits, mode.buffer_frames) | ({"pass": str(step)} | file if step else {})

    points: dict[int, Json] = {}
    for step in (1, 2) if mode.two_passes else (0,):
        jobs = [{"clip": clip.path, "options": settings(kilobits, step)} for kilobits in rates]
        points = dict(bench.workers[encoder].points(jobs, bench.options.cores))
        if errors := [point["error"] for point in points.values() if "error" in point]:
            raise BenchmarkError(f"{encoder}, {mode.name}: {errors[0]}")

    def summary(kilobits: int, point: Json) -> Json:
        sizes = [point["frame_bytes"][frame] for frame, _ in point["packets"]]
        return {
            "kilobits": kilobits,
            "share": point["bytes"] / 125 / kilobits / (clip.frames / JOINED_FPS),
            "underflows": count_underflows(sizes, kilobits, mode.buffer_frames) if mode.buffer_frames else None,
            "mean_frame_psnr": sum(min(psnr, 60) for psnr in point["frame_psnr"]) / clip.frames,
        } | {key: point[key] for key in ("bytes", "psnr")}

    return [summary(kilobits, points[i]) for i, kilobits in enumerate(rates)]


def _x264_points(bench: Bench, clip: Clip, mode: Mode) -> list[Json]:
    cache = PointCache(bench.options.cache)
    key = f"{content_hash(clip)}/{bench.workers['x264'].facts['version']}/{mode.name}"
    if key not in cache.points:
        cache.add(key, {"points": _encode(bench, "x264", clip, mode)})
    points: list[Json] = cache.points[key]["points"]
    return points


def _measure_mode(bench: Bench, clip: Clip, mode: Mode) -> Json:
    ours = _encode(bench, "warpenc", clip, mode) if "warpenc" in bench.workers else []
    theirs = _x264_points(bench, clip, mode) if "x264" in bench.workers and mode.compared else []
    if any(point["underflows"] for point in ours):
        bench.fail(f"{mode.name}: the buffer underflows")
    rates = {key: bd_rate(bench, theirs, ours, key) for key in ("psnr", "mean_frame_psnr")}
    return {"mode": mode.name, "warpenc": ours, "x264": theirs, "bd_rate": rates}


def _print(clip: Clip, results: list[Json]) -> None:
    def use(points: list[Json]) -> list[str]:
        shares = [point["share"] for point in points]
        late = [point["underflows"] for point in points if point["underflows"] is not None]
        return [f"{min(shares):.1%} to {max(shares):.1%}" if shares else "-", str(sum(late)) if late else "-"]

    rows = [
        [r["mode"], *use(r["warpenc"]), *use(r["x264"]), *(number(rate, "{:+.1f}%") for rate in r["bd_rate"].values())]
        for r in results
    ]
    header = ["Mode", "Of the rate", "Underflows", "x264: of the rate", "Underflows", "BD-rate", "By frames' mean PSNR"]
    rates = ", ".join(map(str, _bitrates(clip)))
    print_table(f"Rate control: {clip.frames} frames of {clip.width}x{clip.height} at {rates} kb/s", header, rows)


def _joined(bench: Bench) -> Clip:
    return joined_clip(bench.clips, bench.options.rate_frames, bench.scratch, bench.programs)


def measure_rate(bench: Bench) -> list[Json]:
    clip = _joined(bench)
    results = [_measure_mode(bench, clip, mode) for mode in MODES]
    _print(clip, results)
    return results


def measure_rate_speed(bench: Bench) -> list[Json]:
    clip, frames = _joined(bench), bench.options.frames

    def timed(settings: dict[str, str]) -> Json:
        request = {"options": settings, "frames": frames, "runs": bench.options.runs}
        run = median_run(bench.workers["warpenc"].ask("speed", clip=clip.path, **request)["runs"])
        return {"fps": frames / run["seconds"], "kilobits": run["bytes"] / 125 / (frames / JOINED_FPS)}

    results: list[Json] = []
    for preset in bench.options.presets:
        common = bench.options.settings | {"preset": preset}
        results.append({"preset": preset, "mode": "CRF 23"} | timed(common))
        for name, buffer_frames in (("one pass", 0), ("1 s buffer", JOINED_FPS)):
            settings = common | _rate_settings(_bitrates(clip)[2], buffer_frames)
            results.append({"preset": preset, "mode": name} | timed(settings))
    rows = [[f"{r['preset']}, {r['mode']}", number(r["fps"]), number(r["kilobits"])] for r in results]
    print_table(f"Speed under rate control: {clip.width}x{clip.height}", ["Mode", "Frames/s", "kb/s"], rows)
    return results
