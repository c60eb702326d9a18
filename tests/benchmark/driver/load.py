"""A server's load: memory must stay flat and speed steady, and every stream must decode."""

from statistics import median

from driver.bench import Bench
from driver.clips import long_run_clips, short_run_clip
from driver.tables import print_table
from driver.worker import Json

WINDOWS = 10
CLIPS_EACH = 2
MOST_SWING = 0.1
MOST_GROWTH = 0.05


def _report(bench: Bench, title: str, load: Json) -> Json:
    rows = [
        [str(index), f"{window['fps']:,.0f}", *(f"{window[key] / 1e6:,.0f}" for key in ("host_bytes", "gpu_bytes"))]
        for index, window in enumerate(load["windows"], 1)
    ]
    print_table(title, ["Tenth", "Frames/s", "Host MB", "GPU MB"], rows)
    warm = load["windows"][1:]
    usual = median(window["fps"] for window in warm)
    load["swing"] = max(abs(window["fps"] / usual - 1) for window in warm)
    load["growth"] = max(warm[-1][key] / max(warm[0][key], 1) - 1 for key in ("host_bytes", "gpu_bytes"))
    print(f"\nAfter the first tenth, speed kept within {load['swing']:.1%} and memory grew by {load['growth']:.1%}.")
    print(f"All {load['distinct_gops']} distinct GOPs of the {load['gops']} decode.")
    if bench.gpu is not None and (load["swing"] > MOST_SWING or load["growth"] > MOST_GROWTH):
        bench.fail(f"{title}: speed or memory is not steady")
    return load


def measure_load(bench: Bench) -> list[Json]:
    options, worker = bench.options, bench.workers["warpenc"]
    settings = options.for_encoder("warpenc", options.presets[0])
    long, short = long_run_clips(bench.clips)[-1], short_run_clip(bench.clips)
    one = worker.ask("load", clip=long.path, options=settings, frames=options.load_frames, windows=WINDOWS)
    results = [_report(bench, f"One stream of {options.load_frames:,} frames of {long.name}", one)]
    crowd = {"threads": options.load_threads, "clips_each": CLIPS_EACH, "windows": WINDOWS}
    many = worker.ask("load", clip=short.path, options=settings, **crowd)
    return [*results, _report(bench, f"{options.load_threads} threads that open, encode {short.name} and close", many)]
