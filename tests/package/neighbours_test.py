"""The package in one process with libraries that bring their own FFmpeg."""

import subprocess
import sys
from importlib.util import find_spec

import pytest

COUNTS = {
    "av": "sum(1 for _ in av.open(name).decode(video=0))",
    "cv2": "sum(1 for _ in iter(cv2.VideoCapture(name).grab, False))",
    "torchcodec": "len(torchcodec.decoders.VideoDecoder(name)[:])",
}


@pytest.mark.parametrize("scope", ["RTLD_LOCAL", "RTLD_GLOBAL"])
@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("neighbour", COUNTS)
def test_a_neighbour_reads_what_we_write(tmp_path, neighbour, is_first, scope):
    if not find_spec(neighbour):
        pytest.skip(f"needs {neighbour}")
    code = f"""
import os, sys, numpy
sys.setdlopenflags(os.RTLD_NOW | os.{scope})
import {f"warpenc, {neighbour}" if is_first else f"{neighbour}, warpenc"}
warpenc.encode(numpy.zeros((9, 48, 64, 3), "u1"), "a.mp4", audio=numpy.zeros(800), sample_rate=8000, device="cpu")
warpenc.transcode("a.mp4", "b.mkv", frames=7, device="cpu")
print([{COUNTS[neighbour]} for name in ("a.mp4", "b.mkv")])
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (0, "[9, 7]\n"), done.stderr
