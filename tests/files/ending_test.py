"""A full disk, a reader that leaves, and a process that is stopped or killed."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from media import make_clip


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("muxer", ["mp4", "mkv", "h264"])
def test_a_full_disk_is_named(warpenc, muxer):
    make_clip(frames=4)
    assert "No space left" in warpenc(f"in.y4m -o /dev/full --muxer {muxer}", status=1).stderr
    Path("out").write_text("old")
    before = files()
    assert "No space left" in warpenc(f"in.y4m -o out --muxer {muxer} --dump-yuv /dev/full", status=1).stderr
    assert files() == before


def test_a_closed_pipe_is_named(warpenc):
    make_clip(frames=4)
    reader, writer = os.pipe()
    os.close(reader)
    command = ["warpenc", "in.y4m", "-o", "-", "--dump-yuv", "out.yuv"]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True, check=False)
    os.close(writer)
    assert result.returncode == 1 and "Broken pipe" in result.stderr
    assert list(files()) == ["in.y4m"]


def test_a_killed_process_leaves_all_as_it_was(warpenc):
    clip = Path(make_clip(frames=120)).read_bytes()
    warpenc("in.y4m -o out.mp4 --frames 2 --bitrate 100 --pass 1")
    before = files()
    command = ["warpenc", "-", "-o", "out.mp4", "--overwrite", "--dump-yuv=out.yuv", "--bitrate=100", "--pass=1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(clip)  # Far more than a pipe holds, so the program is at work when this returns.
        process.stdin.flush()
        process.kill()
    assert files() == before


@pytest.mark.parametrize("number", [1, 2, 3])
def test_ctrl_c_leaves_the_pass_file_as_it_was(warpenc, number):
    clip = Path(make_clip(frames=40)).read_bytes()
    warpenc("in.y4m -o out.mp4 --bitrate 100 --pass 1")
    before = files()
    command = f"warpenc - -o out.mp4 --overwrite --preset superfast --bitrate 100 --pass {number}".split()
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(clip[: len(clip) * 3 // 4])
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == -signal.SIGINT
    after = files()
    assert (after.pop("out.mp4.partial", None) is None) == (number == 1) and after == before
