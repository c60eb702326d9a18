"""Input past the limits is refused by name, under a memory cap of 2 GB, and before anything large is allocated."""

import os
import resource
import struct
import subprocess
import zlib
from pathlib import Path

import pytest

from media import make_clip


def refusal(arguments, room=2 * 10**9):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (room, room))
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))

    command = ["warpenc", *arguments.split(), "-o", "out.mp4"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=cap) as process:
        message = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (1, 2), message
    assert usage.ru_maxrss < 300_000 and not Path("out.mp4").exists(), message
    return message


def write_png(name, width, height):
    """Black, with eight bytes a pixel once it is decoded. Its data stops after the first row."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 16, 6, 0, 0, 0))
    Path(name).write_bytes(
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(8 * width + 1))) + chunk(b"IEND", b"")
    )


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("size", [(16000, 16000), (8192, 4400), (8194, 16), (100_000, 100_000)])
def test_a_picture_that_is_too_large(size):
    width, height = size
    write_png("in.png", width, height)
    Path("in.raw").write_bytes(bytes(1000))
    for name, layout in (("420.y4m", "420"), ("444.y4m", "444p16")):
        Path(name).write_text(f"YUV4MPEG2 W{width} H{height} F25:1 C{layout}\nFRAME\n" + "x" * 1000)
    for source in ("in.png", "420.y4m", "444.y4m", f"in.raw --input-size {width}x{height} --input-format rgba64le"):
        assert f"{width}x{height}" in refusal(source), source


def test_a_container_that_claims_a_huge_picture():
    make_clip("small.avi", frames=1, size="322x242", more="-c:v ffv1")
    Path("in.avi").write_bytes(
        Path("small.avi").read_bytes().replace(struct.pack("<II", 322, 242), struct.pack("<II", 16000, 16000))
    )
    assert "16000x16000" in refusal("in.avi")


def test_a_rate_that_is_too_high_or_low():
    for rate in ("2000000000:1", "1:2000000000"):
        Path("in.y4m").write_text(f"YUV4MPEG2 W16 H16 F{rate}\nFRAME\n" + "x" * 384)
        assert "2000000000" in refusal("in.y4m")


@pytest.mark.parametrize(
    "option",
    [
        "--scale 16000x16000",
        "--fps 2000000",
        "--threads 100000",
        "--rc-lookahead 100000",
        "--bframes 1000",
        "--slices 100000",
        "--bitrate 99999999999",
    ],
)
def test_a_setting_that_is_too_high(option):
    Path("in.y4m").write_text("YUV4MPEG2 W16 H16 F25:1\nFRAME\n" + "x" * 384)
    assert option.split()[1] in refusal(f"in.y4m {option}")


def test_a_pass_file_that_never_ends():
    Path("in.y4m").write_text("YUV4MPEG2 W16 H16 F25:1\nFRAME\n" + "x" * 384)
    assert "not one of warpenc's" in refusal("in.y4m --device cpu --bitrate 100 --pass 2 --pass-file /dev/zero")


def test_the_largest_size_without_room_for_it():
    with Path("in.y4m").open("wb") as file:
        file.write(b"YUV4MPEG2 W8192 H4320 F25:1\nFRAME\n")
        file.truncate(file.tell() + 8192 * 4320 * 3 // 2)
    assert "out of host memory" in refusal("in.y4m --device cpu --threads 2", room=4 * 10**8)


def test_a_picture_within_the_sides_and_past_ffmpegs_area():
    write_png("in.png", 16384, 16384)
    Path("in.y4m").write_text("YUV4MPEG2 W16384 H16384 F25:1\nFRAME\n" + "x" * 1000)
    for source in ("in.png", "in.y4m", "in.y4m --input-size 16384x16384"):
        assert f"'{source.split()[0]}' is 16384x16384" in refusal(f"{source} --scale 64x64")


def test_more_threads_than_the_system_gives():
    Path("in.y4m").write_text("YUV4MPEG2 W16 H16 F25:1\nFRAME\n" + "x" * 384)
    message = refusal("in.y4m --device cpu --threads 1000")
    assert "threads" in message and "1000" in message


def test_an_animated_webp():
    make_clip("in.webp", frames=3)
    assert "'in.webp' is an animated WebP" in refusal("in.webp")
