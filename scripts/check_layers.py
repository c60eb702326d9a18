"""Checks that each folder includes only itself and the layers below it. docs/architecture.md draws them."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parent.parent

# From the bottom up. Folders on one line do not include each other.
LIBRARY = """
encoder/include common
cuda/kernels/core
cuda/runtime cuda/kernels/input cuda/kernels/motion
cuda/kernels/lookahead
encoder/base
encoder/config
encoder/frames encoder/colour
encoder/input encoder/rate
encoder/lookahead
encoder/coding
cuda/kernels/h264 cuda/kernels/mpeg4
encoder/h264 encoder/mpeg4
encoder/codecs
encoder/pipeline encoder/settings
encoder/api
"""
# These see only the library's public headers.
FRONT_ENDS = """
common
media/base
media/files
media/read
media/convert media/write
media/transcode
cli
python
"""
CODECS = [folder.parent.name for folder in ROOT.glob("encoder/*/codec.cpp")]


def folder_of(path: str, heights: dict[str, int]) -> str | None:
    return next((folder for folder in heights if path.startswith(folder + "/")), None)


def may_include(user: str, used: str | None, heights: dict[str, int]) -> bool:
    if used is None:
        return False
    codec = used.rpartition("/")[2]
    if codec in CODECS and not user.endswith((codec, "codecs")):
        return False
    return used == user or heights[used] < heights[user]


def faults(layers: str) -> Iterator[str]:
    heights = {folder: height for height, line in enumerate(layers.splitlines()) for folder in line.split()}
    for top in sorted({folder.partition("/")[0] for folder in heights}):
        for file in sorted((ROOT / top).rglob("*")):
            if file.suffix not in (".h", ".hpp", ".cpp", ".cu", ".cuh"):
                continue
            name = file.relative_to(ROOT).as_posix()
            if (user := folder_of(name, heights)) is None:
                yield f"{name} is in no layer"
                continue
            for header in re.findall(r'^#include "(?!warpenc/)(.+)"', file.read_text(), re.MULTILINE):
                if not may_include(user, folder_of(header, heights), heights):
                    yield f"{name} may not include {header}"


if __name__ == "__main__":
    sys.exit("\n".join([*faults(LIBRARY), *faults(FRONT_ENDS)]) or None)
