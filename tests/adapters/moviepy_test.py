"""moviepy, with the path of our ffmpeg and our codec's name. It reads the path when it is imported."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

from likeness import assert_alike, keyframes
from media import flash_and_click, make_movie

PROGRAM = """
import moviepy
moviepy.VideoFileClip("in.mp4").subclipped(1).write_videofile({name!r}, codec={codec!r}, logger=None, **{keywords!r})
"""

pytestmark = pytest.mark.skipif(
    not find_spec("moviepy") or "WARPENC_FFMPEG" not in os.environ, reason="needs moviepy: tests/adapters/run"
)


def write(name, codec, keywords):
    command = [sys.executable, "-c", PROGRAM.format(name=name, codec=codec, keywords=keywords)]
    environment = os.environ | {"FFMPEG_BINARY": os.environ["WARPENC_FFMPEG"]}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    "keywords",
    [
        {"ffmpeg_params": ["-crf", "12"]},
        {"audio_codec": "aac", "bitrate": "2000k", "preset": "veryfast", "threads": 2, "ffmpeg_params": ["-g", "10"]},
    ],
)
def test_it_is_like_libx264(keywords):
    make_movie("in.mp4")
    for name, codec in (("ours.mp4", "h264_warpenc"), ("theirs.mp4", "libx264")):
        result = write(name, codec, keywords)
        assert result.returncode == 0, result.stderr
    assert_alike("ours.mp4", "theirs.mp4")
    assert flash_and_click("ours.mp4") == pytest.approx(flash_and_click("theirs.mp4"), abs=0.002)
    if "-g" in keywords["ffmpeg_params"]:
        assert keyframes("ours.mp4")[:3] == [0, 10, 20]


def test_a_refusal_reaches_the_user():
    make_movie("in.mp4")
    result = write("ours.mp4", "h264_warpenc", {"ffmpeg_params": ["-crf", "0", "-profile:v", "high"]})
    assert result.returncode == 1 and "lossless" in result.stderr
