"""Many live streams at once: how late their packets come."""

import math

from driver.bench import Bench
from driver.clips import long_run_clips
from driver.speed import LATENCY_RANKS, MEGABYTE, gpu_placement
from driver.tables import print_table
from driver.worker import Json

RATE = 30
SETTINGS = {"tune": "zerolatency", "fps": str(RATE), "bitrate": "4000", "vbv-maxrate": "4000", "vbv-bufsize": "400"}
WARMING_FRAMES = 8


def _live(bench: Bench, preset: str, streams: int) -> Json:
    options, clips = bench.options, long_run_clips(bench.clips)
    clip = next((clip for clip in clips if clip.name == "dashcam"), clips[0])
    settings = options.for_encoder("warpenc", preset, **SETTINGS)
    del settings["crf"]
    request = {"streams": streams, "frames": options.live_frames, "warming_frames": WARMING_FRAMES, "rate": RATE}
    run = bench.workers["warpenc"].ask(
        "live", clip=clip.path, options=settings, **request, **gpu_placement(bench, "warpenc")
    )
    delays = sorted(1000 * seconds for seconds in run["delays"])
    figures = {name: delays[math.ceil(share * len(delays)) - 1] for name, share in LATENCY_RANKS.items()}
    load = {"cores": run["cpu_seconds"] * RATE / options.live_frames, "gpu_mb": run["gpu_bytes"] / MEGABYTE}
    return {"preset": preset, "streams": streams} | figures | load


def measure_live(bench: Bench) -> list[Json]:
    options = bench.options
    results = [_live(bench, preset, streams) for preset in options.presets for streams in options.live_streams]
    rows = [
        [run["preset"], str(run["streams"]), *(f"{run[key]:,.1f}" for key in (*LATENCY_RANKS, "cores", "gpu_mb"))]
        for run in results
    ]
    header = ["Preset", "Streams", "Median", "p99", "Most", "Cores", "GPU MB"]
    print_table("Live streams: ms from when a frame was due to its packet", header, rows)
    return results
