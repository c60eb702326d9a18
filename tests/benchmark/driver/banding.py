"""Banding in smooth gradients of 10 bits, by CAMBI: rounded to 8 bits, dithered to 8 bits, and kept."""

import csv
import subprocess
from pathlib import Path
from statistics import fmean

from driver.bench import Bench
from driver.made_clips import ffmpeg_program
from driver.tables import print_table
from driver.worker import Json

CRFS = (12, 18, 23)
# Luma in levels of 8 bits. Both drift.
SCENES = {
    "sky": "120+24*(Y+X/5+3*N)/H",
    "glow": "20+40*exp(-(pow(X-400-2*N,2)+pow(Y-250,2))/90000)",
}
# The depths of the source and of the stream.
WAYS = {"Rounded": (8, 8), "Dithered": (10, 8), "10 bits": (10, 10)}


def _ffmpeg(bench: Bench, *arguments: str | Path) -> None:
    command = [ffmpeg_program(bench.programs), "-nostdin", "-v", "error", "-y", *arguments]
    subprocess.run(command, check=True, cwd=bench.scratch)


def _make_scene(bench: Bench, luma: str, depth: int) -> Path:
    scale, pixels = (1, "yuv420p") if depth == 8 else (4, "yuv420p10le")
    graph = f"color=s=960x544:r=24:d=0.5,format={pixels},geq='round({scale}*({luma}))':{128 * scale}:{128 * scale}"
    _ffmpeg(bench, "-f", "lavfi", "-i", graph, "-strict", "unofficial", "scene.y4m")
    return bench.scratch / "scene.y4m"


def _measure(bench: Bench, scene: Path, depth: int, crf: int) -> Json:
    stream = bench.scratch / "scene.264"
    settings = ["--crf", str(crf), "--output-depth", str(depth), "--device", bench.options.device]
    subprocess.run([bench.programs / "warpenc", scene, "-o", stream, "--overwrite", "--quiet", *settings], check=True)
    graph = "split,libvmaf=model=:feature=name=cambi:log_fmt=csv:log_path=cambi.csv"
    _ffmpeg(bench, "-i", stream.name, "-lavfi", graph, "-f", "null", "-")
    with (bench.scratch / "cambi.csv").open(newline="") as scores:
        return {
            "crf": crf,
            "cambi": fmean(float(row["cambi"]) for row in csv.DictReader(scores)),
            "bytes": stream.stat().st_size,
        }


def measure_banding(bench: Bench) -> list[Json]:
    results, rows = [], []
    for name, luma in SCENES.items():
        for way, (source_depth, depth) in WAYS.items():
            scene = _make_scene(bench, luma, source_depth)
            points = [_measure(bench, scene, depth, crf) for crf in CRFS]
            results.append({"scene": name, "way": way, "points": points})
            rows.append(
                [f"{name}: {way}", *(f"{each['cambi']:.1f} in {each['bytes'] / 1000:.1f} kB" for each in points)]
            )
    print_table("Banding by CAMBI", ["Scene", *(f"CRF {crf}" for crf in CRFS)], rows)
    return results
