"""Checks that NVIDIA's hardware decoder shows the reconstruction."""

import filecmp

from driver.bench import Bench
from driver.clips import Clip
from driver.long_file import run, warpenc
from driver.made_clips import ffmpeg_program
from driver.tables import print_table
from driver.worker import BenchmarkError, Json


def _agrees(bench: Bench, clip: Clip, preset: str) -> bool:
    stream, expected, shown = (bench.scratch / name for name in ("nvdec.mp4", "expected.yuv", "shown.yuv"))
    warpenc(bench, clip.path, "-o", stream, f"--preset={preset}", "--dump-yuv", expected)
    # hwdownload fails on frames that ffmpeg fell back to decoding on the CPU.
    decode = ["-hwaccel", "cuda", "-hwaccel_output_format", "cuda", "-i", stream, "-vf", "hwdownload,format=nv12"]
    run(ffmpeg_program(bench.programs), "-y", *decode, "-fps_mode", "passthrough", "-pix_fmt", "yuv420p", shown)
    filecmp.clear_cache()
    return filecmp.cmp(expected, shown, shallow=False)


def check_nvdec(bench: Bench) -> list[Json]:
    if bench.gpu is None:
        raise BenchmarkError("the part 'nvdec' needs warpenc on a GPU")
    results: list[Json] = [
        {"preset": preset, "clip": clip.name, "same": _agrees(bench, clip, preset)}
        for preset in bench.options.presets
        for clip in bench.clips
    ]
    rows = [[r["clip"], r["preset"], "yes" if r["same"] else "no"] for r in results]
    print_table("NVDEC", ["Clip", "Preset", "Equals the reconstruction"], rows)
    for result in results:
        if not result["same"]:
            bench.fail(f"NVDEC shows other pictures for {result['clip']} at {result['preset']}")
    return results
