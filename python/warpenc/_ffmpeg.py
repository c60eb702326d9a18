"""The ffmpeg in the wheel. Its command has a name of its own, since it lacks encoders that the system's has."""

import os
import sys
from pathlib import Path

_PROGRAM = Path(__file__).absolute().parent / "bin" / "ffmpeg"


def ffmpeg_path() -> str:
    """The path of an ffmpeg with `h264_warpenc` and `mpeg4_warpenc`, for moviepy, imageio-ffmpeg and subprocess.

    Raises FileNotFoundError if the package was built from source, which makes no ffmpeg.
    """
    if not _PROGRAM.is_file():
        raise FileNotFoundError(
            "this build of warpenc has no ffmpeg: install a wheel of python/build-wheel, "
            "or make one with ffmpeg/build.sh and use its path"
        )
    return str(_PROGRAM)


def main() -> None:
    """The command warpenc-ffmpeg. ffmpeg takes the process over, so signals and pipes reach it directly."""
    try:
        program = ffmpeg_path()
        os.execv(program, [program, *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"warpenc-ffmpeg: {error}")
