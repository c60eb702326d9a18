"""Speed against compression: each preset of both encoders, on the scale of x264 medium."""

from itertools import product
from statistics import fmean

from driver.bench import Bench
from driver.quality import CRFS, bd_rate, measure_curves, x264_curves
from driver.speed import usual_long_run
from driver.tables import number, print_table
from driver.worker import BenchmarkError, Json

ANCHOR = "medium"


def measure_ladder(bench: Bench) -> list[Json]:
    if len(bench.workers) < 2 or bench.options.against:
        raise BenchmarkError("the part 'ladder' needs both encoders, and no --against")
    anchor = x264_curves(bench, ANCHOR, "psnr", CRFS)
    results: list[Json] = []
    for encoder, preset in product(bench.workers, bench.options.presets):
        clips = measure_curves(bench, preset, "psnr", CRFS)
        rates = [bd_rate(bench, anchor[name], clip[encoder], "psnr") for name, clip in clips.items()]
        known = [rate for rate in rates if rate is not None]
        step = {"encoder": encoder, "preset": preset, "fps": usual_long_run(bench, encoder, preset)["fps"]}
        results.append(step | {"bd_rate": fmean(known) if known == rates else None})
    rows = [[f"{s['encoder']} {s['preset']}", f"{s['fps']:,.1f}", number(s["bd_rate"], "{:+.1f}%")] for s in results]
    print_table(f"Speed, and BD-rate by PSNR against x264 {ANCHOR}", ["Encoder", "Frames/s", "BD-rate"], rows)
    return results
