"""The long run under other loads: large pictures, many bits, deep samples, a long stream, and no GPU."""

from driver.bench import Bench
from driver.clips import long_run_clips
from driver.made_clips import deep_set, derived_set, doubled_set
from driver.speed import LongRun, long_run, usual_long_run
from driver.tables import print_table
from driver.worker import Json

LONGER = 10


def measure_2160p(bench: Bench) -> list[Json]:
    clips = doubled_set(bench.clips, bench.scratch, bench.programs)
    frames = max(1, bench.options.frames // 4)  # As many pixels as the usual run.
    return [long_run(bench, LongRun("warpenc", preset, clips, frames)) for preset in bench.options.presets]


def measure_heavy(bench: Bench) -> list[Json]:
    grain = derived_set(bench.clips, bench.scratch, bench.programs, ("grain",))
    return [
        long_run(bench, LongRun("warpenc", preset, clips, bench.options.frames, settings))
        for preset in bench.options.presets
        for clips, settings in ((long_run_clips(bench.clips), {"crf": "18"}), (grain, {}))
    ]


def measure_deep_speed(bench: Bench) -> list[Json]:
    clips = deep_set(long_run_clips(bench.clips), bench.scratch, bench.programs)
    results = []
    for preset in bench.options.presets:
        result = long_run(bench, LongRun("warpenc", preset, clips, bench.options.frames))
        result["share_of_8_bits"] = result["fps"] / usual_long_run(bench, "warpenc", preset)["fps"]
        print(f"\nAt 10 bits, {preset} has {result['share_of_8_bits']:.1%} of its speed at 8")
        results.append(result)
    return results


def measure_flatness(bench: Bench) -> list[Json]:
    results, rows = [], []
    clips = long_run_clips(bench.clips)[:1]
    for preset in bench.options.presets:
        for frames in (bench.options.frames, LONGER * bench.options.frames):
            result = long_run(bench, LongRun("warpenc", preset, clips, frames, runs=1), show=False)
            times = (f"{value:.3f}" for value in (1000 / result["fps"], result["cpu_ms_per_frame"]))
            sizes = (f"{result[key]:,.0f}" for key in ("gpu_mb", "host_mb", "pinned_mb"))
            rows.append([preset, f"{frames:,}", *times, *sizes])
            results.append(result)
    header = ["Preset", "Frames", "ms/frame", "CPU ms/frame", "GPU MB", "Host MB", "Pinned MB"]
    print_table(f"A stream {LONGER} times as long: {clips[0].name}", header, rows)
    return results


def measure_cpu_backend(bench: Bench) -> list[Json]:
    results = []
    for preset in bench.options.presets:
        run = LongRun("warpenc", preset, long_run_clips(bench.clips), bench.options.cpu_frames, {"device": "cpu"})
        result = long_run(bench, run)
        if "x264" in bench.workers:
            peer = usual_long_run(bench, "x264", preset)
            result["share_of_x264"] = result["fps"] / peer["fps"]
            print(f"\nThe CPU backend at {preset} has {result['share_of_x264']:.1%} of x264 {peer['preset']}'s speed")
        results.append(result)
    return results
