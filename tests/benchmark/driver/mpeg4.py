"""MPEG-4: compression and speed beside FFmpeg's encoder and Xvid, and how far decoders drift."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import product
from statistics import fmean

from driver.bench import Bench
from driver.cli_speed import measure_cli
from driver.clips import Clip, long_run_clips
from driver.quality import bd_rate, cached_curves, measured_curves
from driver.speed import LongRun, long_run, usual_long_run
from driver.tables import number, print_table
from driver.worker import Json, Worker

PEERS = ("ffmpeg-mpeg4", "xvid")
QUANTISERS = (2, 4, 8, 16)
SPEED_QUANTISER = "4"
PEER_FRAMES = 60
DRIFT_QUANTISERS = (2, 8)
DRIFT_FRAMES = 250
DRIFT_LIMIT = 0.1


@contextmanager
def _for_mpeg4(bench: Bench, **settings: str) -> Iterator[Bench]:
    """The same clips with the other codec, and its peers in place of x264."""
    options = replace(bench.options, settings=settings | bench.options.settings | {"codec": "mpeg4"})
    ffmpeg, xvid = (Worker(bench.programs, peer, {"qp": "2", "threads": "1"}) for peer in PEERS)
    with closing(ffmpeg), closing(xvid):
        workers = {worker.encoder: worker for worker in (bench.workers["warpenc"], ffmpeg, xvid)}
        yield replace(bench, options=options, workers=workers, long_runs={}, curves={})


def _compare(bench: Bench, preset: str) -> Json:
    settings = bench.options.for_encoder("warpenc", preset, qp="2") | ({"recon": "1"} if bench.options.check else {})
    ours = measured_curves(bench, settings, QUANTISERS, "qp")
    result: Json = {"preset": preset, "points": ours}
    for peer in PEERS:
        theirs = cached_curves(bench, peer, {"preset": "best", "threads": "1"}, QUANTISERS, "qp")
        rates = {name: bd_rate(bench, theirs[name], curve, "psnr") for name, curve in ours.items()}
        known = [rate for rate in rates.values() if rate is not None]
        if len(known) == len(rates):
            rates |= {"mean": fmean(known), "worst clip": max(known)}
        result[peer] = {"bd_rates": rates, "points": theirs}
    names = [*ours, "mean", "worst clip"]
    rows = [[name, *(number(result[peer]["bd_rates"].get(name), "{:+.1f}%") for peer in PEERS)] for name in names]
    print_table(f"MPEG-4, BD-rate by PSNR: {preset}", ["Clip", *(f"Against {peer}" for peer in PEERS)], rows)
    return result


def measure_mpeg4(bench: Bench) -> list[Json]:
    with _for_mpeg4(bench, tune="psnr") as mpeg4:
        return [_compare(mpeg4, preset) for preset in bench.options.presets]


def measure_mpeg4_speed(bench: Bench) -> list[Json]:
    with _for_mpeg4(bench, qp=SPEED_QUANTISER) as mpeg4:
        results = [usual_long_run(mpeg4, "warpenc", preset) for preset in bench.options.presets]
        results += measure_cli(mpeg4)
        settings = {"qp": SPEED_QUANTISER, "threads": str(min(bench.options.cores, 16))}  # FFmpeg's takes no more.
        frames = min(PEER_FRAMES, bench.options.frames)
        clips = long_run_clips(bench.clips)
        return results + [long_run(mpeg4, LongRun(peer, "best", clips, frames, settings, runs=1)) for peer in PEERS]


def _psnr_of_gops(bench: Bench, tasks: list[tuple[Clip, int]], decoder: str, **settings: str) -> dict[int, float]:
    fixed = {"keyint": str(DRIFT_FRAMES), "scenecut": "0"} | settings
    job = {"frames": min(DRIFT_FRAMES, bench.options.frames), "decoder": decoder}
    preset = bench.options.presets[0]
    jobs = [
        job | {"clip": clip.path, "options": bench.options.for_encoder("warpenc", preset, qp=str(qp), **fixed)}
        for clip, qp in tasks
    ]
    points = dict(bench.workers["warpenc"].points(jobs, bench.options.cores))
    for index, point in points.items():
        if "error" in point:
            bench.fail(f"{decoder}, {tasks[index][0].name}: {point['error']}")
    return {index: point["psnr"] for index, point in points.items() if "psnr" in point}


def measure_drift(bench: Bench) -> list[Json]:
    tasks = list(product(bench.clips, DRIFT_QUANTISERS))
    with _for_mpeg4(bench) as mpeg4:
        own = _psnr_of_gops(mpeg4, tasks, "ffmpeg", recon="1")
        ffmpeg, xvid = (_psnr_of_gops(mpeg4, tasks, decoder) for decoder in ("ffmpeg", "xvid"))
    results: list[Json] = [
        {"clip": clip.name, "qp": qp, "psnr": own[i], "ffmpeg": ffmpeg[i] - own[i], "xvid": xvid[i] - own[i]}
        for i, (clip, qp) in enumerate(tasks)
        if i in own and i in ffmpeg and i in xvid
    ]
    rows = [[r["clip"], str(r["qp"]), f"{r['psnr']:.2f}", f"{r['ffmpeg']:+.3f}", f"{r['xvid']:+.3f}"] for r in results]
    print_table("MPEG-4, drift over one GOP, dB", ["Clip", "Quantiser", "Own PSNR", "In FFmpeg", "In Xvid"], rows)
    for result in results:
        if abs(result["ffmpeg"]) > DRIFT_LIMIT:
            bench.fail(f"FFmpeg drifts by {result['ffmpeg']:.2f} dB on {result['clip']} at quantiser {result['qp']}")
    return results
