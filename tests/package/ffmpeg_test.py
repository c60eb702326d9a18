"""The wheel's ffmpeg, as its users call it. The ffmpeg and ffprobe on PATH make and judge the files."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import imageio_ffmpeg
import pytest

import warpenc
from media import codecs, make_clip, make_movie, pictures, probe, psnr, reference

ENCODE = "-c:v h264_warpenc -pix_fmt yuv420p -crf 12"


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ffmpeg(arguments, data=b""):
    """With an empty environment, so that nothing of this machine can help it."""
    command = [warpenc.ffmpeg_path(), "-v", "error", *arguments.split()]
    done = subprocess.run(command, input=data, env={}, capture_output=True, check=False, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_it_is_under_the_lgpl_and_has_no_x264():
    assert b"Lesser General Public" in ffmpeg("-L")
    assert b"x264" not in ffmpeg("-encoders")


def test_it_leaves_the_systems_ffmpeg_alone():
    assert not Path(sys.executable).with_name("ffmpeg").exists()
    assert Path(shutil.which("warpenc-ffmpeg")).parent == Path(sys.executable).parent


@pytest.mark.parametrize(
    ("made_with", "read_with"),
    [
        ("-f rawvideo -pix_fmt rgb24", "-f rawvideo -pix_fmt rgb24 -s {width}x{height}"),
        ("-f image2pipe -c:v png", "-f image2pipe"),
        ("-f image2pipe -c:v mjpeg -q:v 1", "-f image2pipe -c:v mjpeg"),
        ("-f yuv4mpegpipe", ""),
    ],
)
def test_frames_come_through_a_pipe(made_with, read_with):
    make_clip()
    frames = reference(f"-i in.y4m {made_with} -").stdout
    ffmpeg(f"-r 24 {read_with.format(**probe('in.y4m'))} -i - -vf scale=out_range=tv {ENCODE} out.mp4", frames)
    assert len(pictures("out.mp4")) == 24
    assert psnr("out.mp4", "in.y4m") > 30


@pytest.mark.parametrize("name", ["out.mp4", "out.mov", "out.mkv", "out.ts", "out.flv", "out.avi", "out.m3u8"])
def test_it_filters_and_writes_the_usual_containers(name):
    sources = "-f lavfi -i testsrc2=d=1:r=24 -f lavfi -i sine=d=1"
    ffmpeg(f"{sources} -vf fps=12,scale=64:-2,pad=96:64,format=nv12 {ENCODE} -c:a aac {name}")
    assert codecs(name) == ["h264", "aac"]
    assert (probe(name)["width"], len(pictures(name))) == (96, 12)


def test_it_decodes_av1_without_a_gpu():
    make_clip(frames=3)
    reference("-i in.y4m -c:v libaom-av1 -cpu-used 8 -crf 4 in.mkv")
    ffmpeg("-i in.mkv -c:v mpeg4_warpenc -q:v 2 -keep-color 1 out.mkv")
    assert codecs("out.mkv") == ["mpeg4"] and psnr("out.mkv", "in.y4m") > 30


def test_the_command_passes_on_failures_and_signals():
    source = ["-re", "-f", "lavfi", "-i", "testsrc2=s=64x48"]
    command = ["warpenc-ffmpeg", "-nostdin", "-v", "error", *source, *ENCODE.split(), "-tune", "zerolatency"]
    refused = subprocess.run([*command, "-preset", "quick", "no.mp4"], capture_output=True, text=True, check=False)
    assert refused.returncode > 0 and '"quick"' in refused.stderr
    with subprocess.Popen([*command, "-t", "60", "-progress", "pipe:1", "out.mp4"], stdout=subprocess.PIPE) as running:
        next(line for line in running.stdout if line.startswith(b"frame=") and line != b"frame=0\n")
        running.send_signal(signal.SIGTERM)
        running.communicate()
    assert 0 < len(pictures("out.mp4")) < 1500


def test_moviepy_reads_and_writes_with_it():
    make_movie("in.mp4")
    code = """
import os, warpenc
os.environ["FFMPEG_BINARY"] = warpenc.ffmpeg_path()
import moviepy
moviepy.VideoFileClip("in.mp4").write_videofile("out.mp4", codec="h264_warpenc", logger=None)
"""
    subprocess.run([sys.executable, "-c", code], env={"PATH": os.devnull}, check=True)
    assert codecs("out.mp4") == ["h264", "mp3"]
    assert len(pictures("out.mp4")) == len(pictures("in.mp4"))


def test_imageio_ffmpeg_writes_with_it(monkeypatch):
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", warpenc.ffmpeg_path())
    writer = imageio_ffmpeg.write_frames("out.mp4", (64, 48), codec="h264_warpenc")
    writer.send(None)
    for level in range(5):
        writer.send(bytes([50 * level]) * (64 * 48 * 3))
    writer.close()
    assert codecs("out.mp4") == ["h264"] and len(set(pictures("out.mp4"))) == 5
