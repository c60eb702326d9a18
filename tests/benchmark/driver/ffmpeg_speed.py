"""h264_warpenc inside the ffmpeg that FFMPEG names, beside the same command with no encoder."""

import re

from driver.bench import Bench
from driver.clips import long_run_clips
from driver.long_file import long_file, run
from driver.made_clips import ffmpeg_program
from driver.speed import median_run
from driver.tables import number, print_table
from driver.worker import Json

LADDER = {1080: 6000, 720: 3000, 480: 1200, 360: 700}  # Lines, and kb/s.


def _speed(bench: Bench, *arguments: object) -> float:
    """Start-up is the time that the same command takes for one frame."""

    def seconds(frames: int) -> float:
        limited = [frames if word == "FRAMES" else word for word in arguments]
        log = run(ffmpeg_program(bench.programs), "-y", "-benchmark", *limited)[1]
        return float(re.findall(r"rtime=([0-9.]+)", log)[0])

    frames = 2 * bench.options.frames
    runs = [{"seconds": seconds(frames) - seconds(1)} for _ in range(bench.options.runs)]
    return float(frames / median_run(runs)["seconds"])


def measure_ffmpeg(bench: Bench) -> list[Json]:
    clip = long_run_clips(bench.clips)[0]
    nvdec = ["-hwaccel", "cuda", "-hwaccel_output_format", "cuda", "-i", long_file(bench)[0]]
    graph = (
        f"split[forth][back];[back]reverse[reversed];[forth][reversed]concat,loop=-1:{2 * clip.frames},setpts=N/30/TB"
    )
    inputs: dict[str, list[object]] = {
        f"{clip.name}, host frames": ["-i", clip.path, "-lavfi", graph],
        f"{clip.name}, CUDA frames": ["-i", clip.path, "-lavfi", f"hwupload_cuda,{graph}"],
        "NVDEC": [*nvdec],
    }
    results: list[Json] = []
    for name, source in inputs.items():
        bare, encoded = (
            _speed(bench, *source, "-an", "-frames:v", "FRAMES", "-c:v", codec, "-f", "null", "-")
            for codec in ("wrapped_avframe", "h264_warpenc")
        )
        results.append({"input": name, "no_encoder_fps": bare, "fps": encoded})

    ladder = f"split={len(LADDER)}" + "".join(f"[a{lines}]" for lines in LADDER)
    rungs: list[object] = []
    for lines, rate in LADDER.items():
        ladder += f";[a{lines}]scale_cuda=-2:{lines}:passthrough=0[b{lines}]"
        rungs += [
            "-map",
            f"[b{lines}]",
            "-frames:v",
            "FRAMES",
            "-c:v",
            "h264_warpenc",
            "-b:v",
            f"{rate}k",
            "-maxrate",
            f"{rate}k",
        ]
        rungs += [
            "-bufsize",
            f"{2 * rate}k",
            "-g",
            60,
            "-sc_threshold",
            0,
            "-hls_time",
            2,
            bench.scratch / f"{lines}-.m3u8",
        ]
    results.append(
        {
            "input": "NVDEC, four rungs of HLS",
            "no_encoder_fps": None,
            "fps": _speed(bench, *nvdec, "-lavfi", ladder, *rungs),
        }
    )
    rows = [[r["input"], number(r["fps"]), number(r["no_encoder_fps"])] for r in results]
    print_table("Inside ffmpeg, at medium", ["Input", "Frames/s", "With no encoder"], rows)
    return results
