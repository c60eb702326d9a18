"""Batches, messages and the manual."""

import os
import pty
import re
import subprocess
import time
from pathlib import Path

import pytest

from media import make_clip, pictures


def test_a_bad_file_does_not_stop_a_batch(warpenc):
    make_clip("a.y4m", frames=2)
    make_clip("c.avi", frames=3)
    Path("b.mov").write_text("not a video")
    errors = warpenc("a.y4m b.mov c.avi -o new/folder --muxer mkv --quiet", status=1).stderr.splitlines()
    assert len(errors) == 2 and "b.mov" in errors[0] and "1 of the 3" in errors[1]
    assert {path.name: len(pictures(path)) for path in Path("new/folder").iterdir()} == {"a.mkv": 2, "c.mkv": 3}
    assert warpenc("a.y4m -o new -q").stderr == "" and Path("new/a.mp4").exists()


def test_a_batch_never_overwrites_its_own_files(warpenc):
    make_clip("a.y4m", frames=1)
    make_clip("a.mp4", frames=1)
    assert "two outputs" in warpenc("a.y4m a.mp4 -o folder", status=2).stderr
    assert "also the input" in warpenc("a.y4m a.mp4 -o .", status=2).stderr
    assert "need a folder" in warpenc("a.y4m a.mp4 -o b.mp4", status=2).stderr


def test_a_terminal_gets_a_bar(warpenc):
    make_clip(frames=40)
    os.mkfifo("slow.yuv")
    main, terminal = pty.openpty()
    with subprocess.Popen(["warpenc", "in.y4m", "-o", "out.mp4", "--dump-yuv", "slow.yuv"], stderr=terminal):
        os.close(terminal)
        with Path("slow.yuv").open("rb") as pipe:
            time.sleep(0.3)
            pipe.read()
    text = os.read(main, 1 << 16).decode()
    os.close(main)
    assert all(part in text for part in ("\r", "[", "%", "frames/s", " left"))


@pytest.mark.parametrize(
    ("device", "status", "ending"),
    [("auto", 0, "CPU.*\nWhy: no usable GPU"), ("cpu", 0, "CPU.*\nWhy: WARPENC_DEVICE"), ("cuda", 1, "none\nWhy: .")],
)
def test_the_doctor_says_which_backend_runs_and_why(device, status, ending):
    environment = os.environ | {"WARPENC_DEVICE": device, "CUDA_VISIBLE_DEVICES": ""}
    result = subprocess.run(["warpenc", "doctor"], env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == status and re.search(f"Backend: {ending}", result.stdout)


def test_the_texts_name_the_options(warpenc):
    assert warpenc("--devices").stdout.decode().splitlines()[-1].startswith("cpu ")
    assert r"\fB\-\-scale\fR WxH" in warpenc("--man").stdout.decode()
    for words, expected in (("warpenc --sca", "--scale"), ("warpenc --preset verys", "veryslow")):
        script = f"{warpenc('--completion').stdout.decode()}COMP_WORDS=({words}) COMP_CWORD={words.count(' ')}"
        answer = subprocess.check_output(["bash", "-c", script + "; _warpenc; echo ${COMPREPLY[*]}"], text=True)
        assert answer.strip() == expected
