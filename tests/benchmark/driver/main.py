"""Runs the chosen parts in turn."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

from driver.adapter_speed import measure_adapters
from driver.banding import measure_banding
from driver.batch_speed import measure_batch
from driver.bench import Bench
from driver.cli_speed import measure_cli
from driver.clips import find_clips
from driver.crf_scale import measure_crf_scale
from driver.dataset import measure_dataset
from driver.extremes import measure_2160p, measure_cpu_backend, measure_deep_speed, measure_flatness, measure_heavy
from driver.ffmpeg_speed import measure_ffmpeg
from driver.ladder import measure_ladder
from driver.live import measure_live
from driver.load import measure_load
from driver.long_file import measure_file, measure_hls, measure_scaler
from driver.looks import measure_looks
from driver.lossless import measure_lossless, measure_lossless_speed
from driver.made_clips import deep_set, derived_set, small_set
from driver.match import check_match
from driver.mpeg4 import measure_drift, measure_mpeg4, measure_mpeg4_speed
from driver.nvdec import check_nvdec
from driver.options import Options, bundle_folder, parse_options
from driver.python_speed import measure_python
from driver.quality import measure_quality
from driver.rate import measure_rate, measure_rate_speed
from driver.speed import measure_gpu_long_run, measure_latency, measure_long_run, measure_short_clip
from driver.transfers import measure_transfers
from driver.worker import BenchmarkError, Json, Worker

# In this order: memory is measured first, before other work has left its mark on the process.
PART_RUNNERS: dict[str, Callable[[Bench], list[Json]]] = {
    "long": measure_long_run,
    "flat": measure_flatness,
    "load": measure_load,
    "heavy": measure_heavy,
    "2160p": measure_2160p,
    "deep-speed": measure_deep_speed,
    "lossless-speed": measure_lossless_speed,
    "gpu-long": measure_gpu_long_run,
    "transfers": measure_transfers,
    "cli": measure_cli,
    "short": measure_short_clip,
    "latency": measure_latency,
    "live": measure_live,
    "cpu": measure_cpu_backend,
    "rate-speed": measure_rate_speed,
    "mpeg4-speed": measure_mpeg4_speed,
    "file": measure_file,
    "hls": measure_hls,
    "scaler": measure_scaler,
    "ffmpeg": measure_ffmpeg,
    "python": measure_python,
    "batch": measure_batch,
    "dataset": measure_dataset,
    "adapters": measure_adapters,
    "quality": measure_quality,
    "lossless": measure_lossless,
    "banding": measure_banding,
    "looks": measure_looks,
    "crf": measure_crf_scale,
    "ladder": measure_ladder,
    "rate": measure_rate,
    "mpeg4": measure_mpeg4,
    "drift": measure_drift,
    "match": check_match,
    "nvdec": check_nvdec,
}


def _build_programs() -> Path:
    root = Path(__file__).resolve().parents[3]
    subprocess.run([root / "scripts" / "build", "release", "warpenc_bench", "warpenc_cli"], check=True)
    return root / "build" / "bin"


def _prepare(options: Options, cleanup: ExitStack) -> Bench:
    clips = find_clips(options.folder, options.clips)
    programs = options.bin or _build_programs()
    scratch = options.scratch or Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    scratch.mkdir(parents=True, exist_ok=True)
    if options.small:
        clips = small_set(clips, options.small, programs)
    if options.derived:
        clips = derived_set(clips, scratch, programs)
    if options.deep:
        clips = deep_set(clips, scratch, programs)
    bench = Bench(options, programs, clips, scratch)
    for encoder in options.encoders:
        worker = bench.workers[encoder] = Worker(programs, encoder, options.for_encoder(encoder, options.presets[0]))
        cleanup.callback(worker.close)
        print(f"{encoder} {worker.facts['version']} on {worker.facts['device']}")
    return bench


def _plot(results: Json, folder: Path) -> None:
    if not find_spec("matplotlib"):
        print("No plots: matplotlib is not installed")
        return
    from driver.plots import plot_results

    plot_results(results, folder)


def _run_parts(bench: Bench) -> None:
    options = bench.options
    results: Json = {
        "command": sys.argv[1:],
        "cores": options.cores,
        "encoders": {name: {key: w.facts[key] for key in ("version", "device")} for name, w in bench.workers.items()},
        "failures": bench.failures,
    }
    if options.out:
        options.out.mkdir(parents=True, exist_ok=True)
    for part, runner in PART_RUNNERS.items():
        if part not in options.parts:
            continue
        start = time.monotonic()
        results[part] = runner(bench)
        print(f"\n({part}: {time.monotonic() - start:.1f} s)", flush=True)
        if options.out:  # After every part, so that a run that is cut short leaves what it has.
            (options.out / "results.json").write_text(json.dumps(results) + "\n")
    if options.out:
        _plot(results, options.out)
    if bench.failures:
        raise BenchmarkError(f"{len(bench.failures)} of the checks failed")


def main() -> None:
    options = parse_options()
    if bundle := bundle_folder():
        sys.path.insert(0, str(bundle.parent / "python"))
    try:
        if options.folder.suffix == ".json":
            _plot(json.loads(options.folder.read_text()), options.folder.parent)
            return
        with ExitStack() as cleanup:
            _run_parts(_prepare(options, cleanup))
    except (BenchmarkError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"benchmark: {error}")
