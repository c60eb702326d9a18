"""Clips that FFmpeg makes from the masters: smaller, larger and deeper ones, masks, derived ones and a joined one."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from math import ceil
from pathlib import Path

from driver.clips import Clip, long_run_clips, read_clip
from driver.worker import BenchmarkError

SCALER = "flags=lanczos+accurate_rnd+bitexact"
SCALED_FRAMES = 49
JOINED_FPS = 30
DERIVED = ("fade", "cuts", "pan", "grain")


@dataclass(frozen=True)
class Recipe:
    name: str
    sources: list[Clip]
    graph: str
    frames: int
    output_options: tuple[str, ...] = ()


def ffmpeg_program(programs: Path) -> str:
    return os.environ.get("FFMPEG") or shutil.which("ffmpeg", path=programs) or "ffmpeg"


def _make(recipes: list[Recipe], folder: Path, programs: Path) -> list[Clip]:
    """Clips that are in `folder` already are kept, unless a source is newer."""
    ffmpeg = ffmpeg_program(programs)
    if folder.resolve() == recipes[0].sources[0].path.parent.resolve():
        raise BenchmarkError(f"{folder} holds the masters: the clips made from them need a folder of their own")
    folder.mkdir(parents=True, exist_ok=True)

    def make(recipe: Recipe) -> Clip:
        path = folder / f"{recipe.name}.y4m"
        if not path.exists() or any(path.stat().st_mtime < clip.path.stat().st_mtime for clip in recipe.sources):
            partial = path.with_suffix(".part")
            inputs = [word for clip in recipe.sources for word in ("-i", str(clip.path))]
            conversion = ["-filter_complex", recipe.graph, "-frames:v", str(recipe.frames), *recipe.output_options]
            command = [ffmpeg, "-nostdin", "-v", "error", "-y", *inputs, *conversion, "-f", "yuv4mpegpipe"]
            subprocess.run([*command, partial], check=True)
            partial.replace(path)
        return read_clip(path)

    with ThreadPoolExecutor() as pool:
        return list(pool.map(make, recipes))


def small_set(clips: list[Clip], folder: Path, programs: Path) -> list[Clip]:
    recipes = [Recipe(clip.name, [clip], f"scale=-2:360:{SCALER}", SCALED_FRAMES) for clip in clips]
    return _make(recipes, folder, programs)


def doubled_set(clips: list[Clip], scratch: Path, programs: Path) -> list[Clip]:
    """The long run's clips at twice their width and height."""
    sources = long_run_clips(clips)
    recipes = [Recipe(clip.name, [clip], f"scale=2*iw:2*ih:{SCALER}", SCALED_FRAMES) for clip in sources]
    return _make(recipes, scratch / f"doubled-{sources[0].height}", programs)


def deep_set(clips: list[Clip], scratch: Path, programs: Path) -> list[Clip]:
    """At 10 bits. Each is enlarged a little, which gives its low bits something to hold."""
    recipes = [
        Recipe(
            clip.name,
            [clip],
            f"crop=iw-8:ih-8,scale={clip.width}:{clip.height}:{SCALER},format=yuv420p10le",
            clip.frames,
            ("-strict", "unofficial"),
        )
        for clip in clips
    ]
    return _make(recipes, scratch / f"deep-{long_run_clips(clips)[0].height}", programs)


def mask_set(clips: list[Clip], scratch: Path, programs: Path) -> list[Clip]:
    """What segmentation and depth models give: the blurred luma of footage, mapped to few levels or left smooth."""
    kinds = {
        "binary": ("skateboarder", 4, "255*gt(val,110)"),
        "labels": ("robot", 6, "floor(val/40)"),
        "palette": ("factory", 5, "mod(floor(val/48)*83,256)"),
        "depth": ("dashcam", 8, "val"),
    }
    recipes = []
    for kind, (name, blur, levels) in kinds.items():
        source = next((clip for clip in clips if clip.name == name), clips[0])
        graph = f"gblur=sigma={blur * source.height / 360},lutyuv=y='{levels}':u=128:v=128"
        recipes.append(Recipe(kind, [source], graph, source.frames))
    return _make(recipes, scratch / f"masks-{long_run_clips(clips)[0].height}", programs)


def derived_set(clips: list[Clip], scratch: Path, programs: Path, names: tuple[str, ...] = DERIVED) -> list[Clip]:
    """Each size is made from masters of that size, since scaling down afterwards would smooth the grain away."""
    masters = long_run_clips(clips)
    sizes = [(clip.width, clip.height) for clip in masters]
    width, height = max(sizes, key=sizes.count)
    masters = [clip for clip in masters if (clip.width, clip.height) == (width, height)]
    frames = min(clip.frames for clip in masters)

    def master(name: str) -> list[Clip]:
        return [next((clip for clip in masters if clip.name == name), masters[0])]

    third, shot, shots = ceil(frames / 3), ceil(frames / len(masters)), range(len(masters))
    cuts = "".join(f"[{i}]trim=end_frame={shot},setsar=1[shot{i}];" for i in shots)
    cuts += "".join(f"[shot{i}]" for i in shots) + f"concat=n={len(masters)}"
    # The picture continues in its mirror image, so the pan needs no larger master.
    pan = f"split[left][right];[right]hflip[mirror];[left][mirror]hstack,crop={width}:{height}:n*{width}/{frames}:0"
    graphs = {
        "fade": (master("buildings"), f"fade=in:0:{third},fade=out:{frames - third}:{third}"),
        "cuts": (masters, cuts),
        "pan": (master("street"), pan),
        "grain": (master("talkinghead"), "noise=c0_seed=1:c0_strength=8:c0_flags=t"),
    }
    recipes = [
        Recipe(name, sources, f"{graph},settb=1/30,setpts=N", frames, ("-r", "30"))
        for name, (sources, graph) in graphs.items()
        if name in names
    ]
    return _make(recipes, scratch / f"derived-{height}", programs)


def joined_clip(clips: list[Clip], frames: int, scratch: Path, programs: Path) -> Clip:
    """All clips in turn, over and over, at the long run's size. A thirtieth of it, near the middle, is heavy noise."""
    model = long_run_clips(clips)[0]
    shots: list[Clip] = []
    while sum(clip.frames for clip in shots) < frames:
        shots.append(clips[len(shots) % len(clips)])
    graph = "".join(f"[{i}]scale={model.width}:{model.height}:{SCALER},setsar=1[shot{i}];" for i in range(len(shots)))
    graph += "".join(f"[shot{i}]" for i in range(len(shots))) + f"concat=n={len(shots)},settb=1/{JOINED_FPS},setpts=N"
    first = frames * 2 // 5
    graph += f",noise=all_seed=1:alls=60:allf=t:enable='between(n,{first},{first + ceil(frames / 30) - 1})'"
    recipe = Recipe(f"joined-{frames}", shots, graph, frames, ("-r", str(JOINED_FPS)))
    return _make([recipe], scratch / f"joined-{model.height}", programs)[0]
