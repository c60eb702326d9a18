"""What it costs to bring frames to the encoder, and their records back, from each kind of memory."""

from driver.bench import Bench
from driver.clips import long_run_clips
from driver.speed import LongRun, gpu_placement, long_run
from driver.tables import print_table
from driver.worker import Json

STAGES = ("staging", "upload", "ingest", "download")


def _measure(bench: Bench, preset: str, placement: Json) -> Json:
    clips, frames = long_run_clips(bench.clips)[:1], max(1, bench.options.frames // 4)
    result = long_run(bench, LongRun("warpenc", preset, clips, frames, {"timing": "1"}, placement), show=False)
    stages = result["clips"][clips[0].name]["stage_ms_per_frame"]
    # A stage can run on several queues.
    costs = {stage: sum(ms for name, ms in stages.items() if name.endswith(f": {stage}")) for stage in STAGES}
    return {"preset": preset, "frames_in": result["frames_in"], "ms_per_frame": costs}


def measure_transfers(bench: Bench) -> list[Json]:
    placements: list[Json] = [{}, {"borrowed": True}]
    if on_gpu := gpu_placement(bench, "warpenc"):
        placements.append(on_gpu)
    results = [_measure(bench, preset, placement) for preset in bench.options.presets for placement in placements]
    rows = [
        [each["preset"], each["frames_in"], *(f"{ms:.3f}" for ms in each["ms_per_frame"].values())] for each in results
    ]
    print_table("Transfers, ms a frame", ["Preset", "Frames in", *(stage.capitalize() for stage in STAGES)], rows)
    return results
