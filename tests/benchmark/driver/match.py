"""Checks that the GPU and the CPU give the same bytes, and that FFmpeg decodes them to the reconstruction."""

from driver.bench import Bench
from driver.tables import print_table
from driver.worker import BenchmarkError, Json


def _fault(gpu: Json, cpu: Json) -> str | None:
    for device, point in (("GPU", gpu), ("CPU", cpu)):
        if "error" in point:
            return f"{device}: {point['error']}"
    for index, (on_gpu, on_cpu) in enumerate(zip(gpu["packets"], cpu["packets"], strict=True)):
        if on_gpu != on_cpu:
            frame = on_gpu[0]
            return f"the bytes first differ in packet {index}, frame {frame} ({gpu['frame_types'][frame]})"
    return None


def _match(bench: Bench, preset: str) -> Json:
    jobs = [
        {"clip": clip.path, "options": bench.options.for_encoder("warpenc", preset, device=device, recon="1")}
        for clip in bench.clips
        for device in (f"cuda:{bench.gpu}", "cpu")
    ]
    points = dict(bench.workers["warpenc"].points(jobs, bench.options.cores))
    faults = {clip.name: _fault(points[2 * i], points[2 * i + 1]) for i, clip in enumerate(bench.clips)}
    rows = [[name, "no" if fault else "yes"] for name, fault in faults.items()]
    print_table(f"GPU against CPU: {preset}", ["Clip", "Same bytes, decoded to the reconstruction"], rows)
    for name, fault in faults.items():
        if fault:
            bench.fail(f"{preset}, {name}: {fault}")
    return {"preset": preset, "faults": faults}


def check_match(bench: Bench) -> list[Json]:
    if bench.gpu is None:
        raise BenchmarkError("the part 'match' needs warpenc on a GPU")
    return [_match(bench, preset) for preset in bench.options.presets]
