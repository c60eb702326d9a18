"""The program on a long compressed file, to MP4 and to an HLS ladder, and its scaler beside swscale's."""

import re
import subprocess
import time
from pathlib import Path

from driver.bench import Bench
from driver.clips import long_run_clips
from driver.made_clips import JOINED_FPS, SCALER, ffmpeg_program, joined_clip
from driver.speed import median_run
from driver.tables import number, print_table
from driver.worker import BenchmarkError, Json

SCALED_HEIGHTS = (720, 360)


def run(*command: object) -> tuple[float, str]:
    """The seconds that it took, and its messages."""
    start = time.perf_counter()
    process = subprocess.run(
        list(map(str, command)), stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    if process.returncode != 0:
        raise BenchmarkError(f"{command[0]} failed: {process.stderr.strip()}")
    return time.perf_counter() - start, process.stderr


def warpenc(bench: Bench, *arguments: object) -> float:
    flags = [f"--{key}={value}" for key, value in bench.options.settings.items()]
    return run(bench.programs / "warpenc", "--overwrite", *flags, *arguments)[0]


def long_file(bench: Bench) -> tuple[Path, int]:
    """The joined clip at CRF 18 with a tone in AAC, over and over. Gives its number of frames too."""
    clip = joined_clip(bench.clips, bench.options.rate_frames, bench.scratch, bench.programs)
    loops = max(1, round(bench.options.file_seconds * JOINED_FPS / clip.frames))
    once, path = bench.scratch / "once.mp4", bench.scratch / f"long-{loops}.mp4"
    if not path.exists():
        ffmpeg = [ffmpeg_program(bench.programs), "-y"]
        warpenc(
            bench,
            clip.path,
            "-o",
            bench.scratch / "silent.mp4",
            "--crf=18",
            "--vbv-maxrate=20000",
            "--vbv-bufsize=40000",
            "--bframes=3",
        )
        run(
            *ffmpeg,
            "-i",
            bench.scratch / "silent.mp4",
            "-f",
            "lavfi",
            "-i",
            "sine",
            "-shortest",
            "-c:v",
            "copy",
            "-c:a",
            "aac",
            once,
        )
        run(*ffmpeg, "-stream_loop", loops - 1, "-i", once, "-c", "copy", path)
    return path, loops * clip.frames


def measure_file(bench: Bench) -> list[Json]:
    (source, frames), output = long_file(bench), bench.scratch / "out.mp4"
    results = []
    for name, flags, runs in (("in parts", [], bench.options.runs), ("in one", ["--split=off"], 1)):
        seconds = median_run([{"seconds": warpenc(bench, source, "-o", output, *flags)} for _ in range(runs)])[
            "seconds"
        ]
        results.append({"way": name, "fps": frames / seconds, "bytes": output.stat().st_size})
    rows = [
        [r["way"], number(r["fps"]), f"{r['bytes']:,}", f"{r['bytes'] / results[-1]['bytes'] - 1:+.2%}"]
        for r in results
    ]
    print_table(f"A file of {frames} frames with sound, whole process", ["Encoded", "Frames/s", "Bytes", "More"], rows)
    return results


def measure_hls(bench: Bench) -> list[Json]:
    (source, frames), output = long_file(bench), bench.scratch / "ladder.m3u8"
    runs = [{"seconds": warpenc(bench, source, "-o", output)} for _ in range(bench.options.runs)]
    fps = frames / median_run(runs)["seconds"]
    rungs = re.findall(r"AVERAGE-BANDWIDTH=(\d+).*RESOLUTION=(\w+)", output.read_text())
    rows = [[", ".join(f"{size} at {int(rate) / 1000:,.0f} kb/s" for rate, size in rungs), number(fps)]]
    print_table(f"A file of {frames} frames with sound into HLS, whole process", ["Rungs", "Source frames/s"], rows)
    return [{"fps": fps, "rungs": {size: int(rate) for rate, size in rungs}}]


def measure_scaler(bench: Bench) -> list[Json]:
    output, results = bench.scratch / "scaled.mp4", []
    for clip in long_run_clips(bench.clips):
        for height in SCALED_HEIGHTS:
            warpenc(bench, clip.path, "-o", output, f"--scale=-2x{height}", "--qp=1", "--frames=4")
            graph = f"[1]scale=-2:{height}:{SCALER}[expected];[0][expected]psnr=shortest=1"
            log = run(
                ffmpeg_program(bench.programs), "-i", output, "-i", clip.path, "-lavfi", graph, "-f", "null", "-"
            )[1]
            results.append({"clip": clip.name, "height": height, "psnr": float(re.findall(r"PSNR y:(\S+)", log)[0])})
    rows = [[f"{r['clip']} to {r['height']}p", f"{r['psnr']:.1f}"] for r in results]
    print_table("Scaled and coded at QP 1, against swscale's Lanczos", ["Clip", "Luma PSNR, dB"], rows)
    return results
