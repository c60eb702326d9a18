"""transcode, and the program that the package holds."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest

import warpenc
from decoded import decode, numbered, numbers


@pytest.fixture(autouse=True)
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sound = {"audio": np.zeros(9600), "sample_rate": 8000}
    warpenc.encode(numbered(30, 64, 96), "in.mp4", qp=1, preset="ultrafast", metadata={"title": "a"}, **sound)


def program(*arguments):
    return subprocess.run([sys.executable, "-m", "warpenc", *arguments], capture_output=True, check=False)


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        (
            {"seek": 0.2, "duration": "0:00.4", "scale": (48, -2), "g": 4},
            "--seek 0.2 --duration 0.4 --scale 48x-2 --keyint 4",
        ),
        (
            {"audio": False, "cabac": False, "denoise": True, "crop": (32, 16)},
            "--no-audio --no-cabac --denoise --crop 32:16",
        ),
        ({"container": "mkv", "bitrate": "0.1M", "frames": 9, "split": False}, "--muxer mkv --bitrate 100 --frames 9"),
    ],
)
def test_it_writes_what_the_program_writes(options, flags):
    assert program("in.mp4", "-o", "expected.mp4", *flags.split()).returncode == 0
    figures = warpenc.transcode(Path("in.mp4"), "out.mp4", **options)
    data = Path("out.mp4").read_bytes()
    assert data == Path("expected.mp4").read_bytes() and figures["frames"] == len(decode(data))


def test_frames_sound_and_tags_are_carried_over_with_progress():
    reports = []
    Path("in.mp4").rename(name := os.fsdecode(b"--crf=9 \xff.mp4"))
    warpenc.transcode(name, "-o=x.mkv", qp=1, progress=reports.append)
    assert numbers(Path("-o=x.mkv").read_bytes()) == list(range(30)) and reports[-1][:2] == (30, 30)
    with av.open("./-o=x.mkv") as opened:
        assert (len(opened.streams.audio), opened.metadata["title"]) == (1, "a")


@pytest.mark.filterwarnings("ignore:left out")
def test_it_writes_a_ladder():
    figures = warpenc.transcode("in.mp4", "out.m3u8", rungs=[64, "32:50"], output_fps=10, preset="ultrafast")
    assert [rung["height"] for rung in figures["rungs"]] == [64, 32]
    with av.open("out.m3u8") as opened:
        assert len(list(opened.decode(video=1))) == 12


def test_it_cuts_clips():
    warpenc.transcode("in.mp4", "clip.mp4", clips=["0.2-0.4", "1-"], qp=1, preset="ultrafast")
    found = [numbers(path.read_bytes()) for path in sorted(Path().glob("clip*"))]
    assert found == [list(range(5, 10)), list(range(25, 30))]


def test_a_file_is_replaced_only_on_request_and_notices_are_warnings():
    Path("out.h264").write_text("old")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        warpenc.transcode("in.mp4", "out.h264")
    with pytest.warns(warpenc.WarpencWarning, match="left out"):
        warpenc.transcode("in.mp4", "out.h264", overwrite=True)
    assert len(decode(Path("out.h264").read_bytes())) == 30


@pytest.mark.parametrize(
    ("name", "options", "error", "message"),
    [
        ("no.mp4", {}, FileNotFoundError, "no.mp4"),
        ("old.mp4", {}, ValueError, "also the input"),
        (__file__, {}, (RuntimeError, ValueError), "transcode_test.py"),
        ("in.mp4", {"sclae": 2}, TypeError, "'sclae' is not an option"),
        ("in.mp4", {"width": 32}, TypeError, "'width' is not an option"),
        ("in.mp4", {"help": True}, TypeError, "'help' is not an option"),
        ("in.mp4", {"scale": "big"}, ValueError, 'scale "big"'),
        ("in.mp4", {"crf": 99}, ValueError, "0 to 51"),
        ("in.mp4", {"device": "cuda:99"}, warpenc.DeviceError, "CUDA|NVIDIA"),
    ],
)
def test_errors_have_pythons_types_and_leave_the_old_file(name, options, error, message):
    Path("old.mp4").write_text("old")
    with pytest.raises(error, match=message):
        warpenc.transcode(name, "old.mp4", overwrite=True, **options)
    assert sorted(path.name for path in Path().iterdir()) == ["in.mp4", "old.mp4"]
    assert Path("old.mp4").read_text() == "old"


def test_ctrl_c_stops_it_and_leaves_no_file():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    with pytest.raises(KeyboardInterrupt):
        warpenc.transcode(
            "/dev/zero", "out.mp4", input_size=(32, 32), progress=lambda _: signal.raise_signal(signal.SIGINT)
        )
    assert [path.name for path in Path().iterdir()] == ["in.mp4"]


def test_the_program_has_its_exit_statuses_and_standard_output():
    assert [program(*each).returncode for each in (["--version"], ["no.mp4", "-o", "a.mp4"], ["--sclae"])] == [0, 1, 2]
    assert len(decode(program("in.mp4", "-o", "-").stdout)) == 30


def test_metadata_sets_tags():
    tags = {"title": "Kätzchen", "prompt": '{"seed": [1, 2]}\n--crf=1'}
    warpenc.transcode("in.mp4", "out.mp4", metadata=tags)
    with av.open("out.mp4") as opened:
        assert opened.metadata.items() >= tags.items()
    with pytest.raises(ValueError, match="'a=b'"):
        warpenc.transcode("in.mp4", "other.mp4", metadata={"a=b": "c"})
