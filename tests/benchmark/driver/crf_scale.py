"""Whether a CRF gives the quality that it gives in x264, under the default tuning."""

from statistics import fmean

from driver.bench import Bench
from driver.quality import measure_curves
from driver.tables import print_table
from driver.worker import Json

CRFS = (18, 23, 28)


def _means(clips: dict[str, Json], index: int) -> Json:
    pairs = [(clip["warpenc"][index], clip["x264"][index]) for clip in clips.values()]
    gaps = [ours["ssim"] - theirs["ssim"] for ours, theirs in pairs]
    return {
        "crf": CRFS[index],
        "ssim_gap": fmean(gaps),
        "lowest_gap": min(gaps),
        "highest_gap": max(gaps),
        "worst_frames_gap": fmean(ours["worst_ssim"] - theirs["worst_ssim"] for ours, theirs in pairs),
        "size_percent": fmean(100 * (ours["bytes"] / theirs["bytes"] - 1) for ours, theirs in pairs),
    }


def _compare(bench: Bench, preset: str) -> Json:
    against = bench.options.peer_preset(preset)
    clips = measure_curves(bench, preset, "none", CRFS)
    result: Json = {"preset": preset, "against": against, "metric": "ssim", "clips": clips}
    if all(len(clip.get(encoder, ())) == len(CRFS) for clip in clips.values() for encoder in ("warpenc", "x264")):
        result["means"] = [_means(clips, index) for index in range(len(CRFS))]
        rows = [[str(crf), *(f"{gap:+.2f}" for gap in gaps)] for crf, *gaps in map(dict.values, result["means"])]
        header = ["CRF", "Mean, dB", "Lowest clip", "Highest clip", "Worst 5% of frames", "Size, %"]
        print_table(f"SSIM at the same CRF: {preset} less x264 {against}", header, rows)
    return result


def measure_crf_scale(bench: Bench) -> list[Json]:
    return [_compare(bench, preset) for preset in bench.options.presets]
