"""The clips in a folder, and which of them each run uses."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from driver.worker import BenchmarkError

FRAME_MARK = b"FRAME\n"


@dataclass(frozen=True)
class Clip:
    path: Path
    header: bytes
    width: int
    height: int

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def fps(self) -> float:
        numerator, denominator = next(field[1:] for field in self.header.split() if field[:1] == b"F").split(b":")
        return int(numerator) / int(denominator)

    @property
    def depth(self) -> int:
        return 10 if b"C420p10" in self.header.split() else 8

    @property
    def record_bytes(self) -> int:
        """One frame with its mark."""
        return len(FRAME_MARK) + self.width * self.height * 3 // (2 if self.depth == 8 else 1)

    @property
    def frames(self) -> int:
        return (self.path.stat().st_size - len(self.header)) // self.record_bytes


def read_clip(path: Path) -> Clip:
    with path.open("rb") as file:
        header = file.readline(1024)
    fields = {field[:1]: field[1:] for field in header.split()}
    if not (header.startswith(b"YUV4MPEG2 ") and fields.get(b"W", b"").isdigit() and fields.get(b"H", b"").isdigit()):
        raise BenchmarkError(f"{path} is not a Y4M file")
    return Clip(path, header, int(fields[b"W"]), int(fields[b"H"]))


def find_clips(folder: Path, names: list[str] | None) -> list[Clip]:
    paths = [folder / f"{name}.y4m" for name in names] if names else sorted(folder.glob("*.y4m"))
    if not paths:
        raise BenchmarkError(f"{folder} holds no .y4m file")
    return [read_clip(path) for path in paths]


def long_run_clips(clips: list[Clip]) -> list[Clip]:
    """Those of 1080 lines, or in a folder without any, the tallest."""
    heights = {clip.height for clip in clips}
    height = 1080 if 1080 in heights else max(heights)
    return [clip for clip in clips if clip.height == height]


def short_run_clip(clips: list[Clip]) -> Clip:
    return min(clips, key=lambda clip: (clip.name != "robot", clip.path.stat().st_size))


@cache
def content_hash(clip: Clip) -> str:
    with clip.path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
