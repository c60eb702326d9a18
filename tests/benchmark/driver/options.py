"""The command line."""

import argparse
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

USUAL_PARTS = ("long", "gpu-long", "cli", "short", "latency", "quality")
# These need warpenc among the encoders.
WARPENC_PARTS: tuple[str, ...] = (
    "2160p",
    "heavy",
    "flat",
    "transfers",
    "cpu",
    "rate-speed",
    "file",
    "hls",
    "scaler",
    "ffmpeg",
    "python",
    "batch",
    "dataset",
    "adapters",
    "deep-speed",
    "banding",
)
WARPENC_PARTS += ("mpeg4", "mpeg4-speed", "drift", "load", "live", "nvdec")
PARTS = (*USUAL_PARTS, *WARPENC_PARTS, "looks", "crf", "ladder", "rate", "match", "lossless", "lossless-speed")
ENCODERS = ("warpenc", "x264")
METRICS = ("psnr", "ssim")
PRESETS = ("ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow", "slower", "veryslow", "placebo")


@dataclass(frozen=True)
class Options:
    folder: Path
    settings: dict[str, str]
    parts: list[str]
    presets: list[str]
    against: str | None
    metrics: list[str]
    encoders: list[str]
    clips: list[str] | None
    small: Path | None
    derived: bool
    deep: bool
    scratch: Path | None
    check: bool
    frames: int
    x264_frames: int | None
    cpu_frames: int
    latency_frames: int
    live_frames: int
    live_streams: list[int]
    rate_frames: int
    load_frames: int
    load_threads: int
    file_seconds: int
    batch_clips: int
    batch_workers: int | None
    cameras: int
    dataset_files: int
    dataset_flags: list[str]
    runs: int
    cores: int
    out: Path | None
    cache: Path
    bin: Path | None

    @property
    def device(self) -> str:
        return self.settings.get("device", os.environ.get("WARPENC_DEVICE", "auto"))

    def peer_preset(self, preset: str) -> str:
        return self.against or preset

    def for_encoder(self, encoder: str, preset: str, **fixed: str) -> dict[str, str]:
        """One run's settings: the method's defaults, then the user's, then what the measurement depends on."""
        if encoder == "x264":
            shared = {key: value for key, value in self.settings.items() if key == "crf"}
            return {"preset": self.peer_preset(preset)} | ({} if "qp" in fixed else {"crf": "23", **shared}) | fixed
        chosen = (self.settings if encoder == "warpenc" else {}) | fixed
        return {"preset": preset} | ({} if "qp" in chosen else {"crf": "23"}) | chosen


def bundle_folder() -> Path | None:
    """In a bundle, this script lies beside the programs and the x264 points."""
    folder = Path(sys.argv[0]).resolve().parent
    return folder if (folder / "warpenc_bench").exists() else None


def _default_cache() -> Path:
    if bundle := bundle_folder():
        return bundle.parent / "x264-points.json"
    return Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "warpenc" / "x264-points.json"


def _some_of(allowed: tuple[str, ...]) -> Callable[[str], list[str]]:
    def parse_list(text: str) -> list[str]:
        names = text.split(",")
        if not set(names) <= set(allowed):
            raise argparse.ArgumentTypeError(f"{text}: choose from {', '.join(allowed)}")
        return names

    return parse_list


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from 1")
    return int(text)


def _counts(text: str) -> list[int]:
    return [_count(each) for each in text.split(",")]


def _setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text} is not KEY=VALUE")
    return key, value


def parse_options() -> Options:
    parser = argparse.ArgumentParser(description="Measures warpenc beside x264. Lists are separated by commas.")
    add = parser.add_argument
    add("folder", type=Path, help="a folder of 8-bit 4:2:0 Y4M clips, or a results.json to draw its plots")
    add("settings", nargs="*", default=[], type=_setting, metavar="KEY=VALUE", help="settings for warpenc")
    add(
        "--parts", type=_some_of(PARTS), default=list(USUAL_PARTS), help=f"of {', '.join(PARTS)}; default up to quality"
    )
    add("--presets", type=_some_of(PRESETS), default="veryfast", help="default %(default)s")
    add("--against", choices=PRESETS, metavar="PRESET", help="x264's preset; default the same as warpenc's")
    add("--metrics", type=_some_of(METRICS), default="psnr", help="psnr, ssim or both; default %(default)s")
    add("--encoders", type=_some_of(ENCODERS), default="warpenc,x264", help="default %(default)s")
    add("--clips", type=lambda text: text.split(","), help="names of clips in the folder; default all")
    add("--small", type=Path, metavar="DIR", help="measure the small set (360 lines, 49 frames), kept in DIR")
    add("--derived", action="store_true", help="measure a fade, hard cuts, a fast pan and grain, made from the clips")
    add("--deep", action="store_true", help="measure both encoders at 10 bits, on clips made from those in the folder")
    add("--scratch", type=Path, metavar="DIR", help="where to keep the clips that are made; default nowhere")
    add("--check", action="store_true", help="in quality, fail unless FFmpeg decodes to warpenc's reconstruction")
    add("--frames", type=_count, default=2400, help="of a long run; default %(default)s")
    add("--x264-frames", type=_count, help="of x264's long run; default 600, and 150 from the preset slower")
    add("--cpu-frames", type=_count, default=60, help="of the CPU backend in the part cpu; default %(default)s")
    add("--latency-frames", type=_count, default=250, help="for each clip; default %(default)s")
    add("--live-frames", type=_count, default=300, help="of each live stream; default %(default)s")
    add("--live-streams", type=_counts, default="100", help="numbers of live streams to try; default %(default)s")
    add("--file-seconds", type=_count, default=600, help="of the long file; default %(default)s")
    add("--rate-frames", type=_count, default=900, help="of the joined clip; default %(default)s")
    add("--load-frames", type=_count, default=500_000, help="of the stream in load; default %(default)s")
    add("--load-threads", type=_count, default=64, help="of the crowd in load; default %(default)s")
    add("--batch-clips", type=_count, default=512, help="of each batch; default %(default)s")
    add("--batch-workers", type=_count, help="clips in work at once; default the package's own")
    add("--cameras", type=_count, default=500, help="of the simulator in batch; default %(default)s")
    add("--dataset-files", type=_count, default=2000, help="of the part dataset; default %(default)s")
    add("--dataset-flags", action="append", default=[], metavar="FLAGS", help="time warpenc-batch with these too")
    add("--runs", type=_count, default=3, help="timed runs, of which the median counts; default %(default)s")
    add("--cores", type=_count, default=len(os.sched_getaffinity(0)), help="points measured at once; default all cores")
    add("--out", type=Path, metavar="DIR", help="where to write results.json and the plots")
    add("--cache", type=Path, default=_default_cache(), metavar="FILE", help="x264's points; default %(default)s")
    add("--bin", type=Path, default=bundle_folder(), metavar="DIR", help="built programs; default is to build them")
    values = vars(parser.parse_intermixed_args())
    if "warpenc" not in values["encoders"] and (parts := [part for part in values["parts"] if part in WARPENC_PARTS]):
        parser.error(f"the part {parts[0]} needs warpenc among the encoders")
    values["settings"] = dict(values["settings"])
    return Options(**values)
