"""CUDA frames. These need a GPU, and an ffmpeg from ffmpeg/build.sh with its default configuration."""

import shutil
from pathlib import Path

import pytest

from media import keyframes, make_clip, pictures, probe

pytestmark = pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="needs a GPU")
NVDEC = "-hwaccel cuda -hwaccel_output_format cuda -i in.mp4"


@pytest.fixture(autouse=True)
def compressed_input(ffmpeg):
    make_clip(frames=120, size="640x360")
    ffmpeg("-i in.y4m -c:v h264_warpenc in.mp4")


@pytest.mark.parametrize(
    "source",
    [
        NVDEC,
        "-hwaccel cuda -i in.mp4",
        "-i in.mp4 -vf hwupload_cuda",
        "-init_hw_device cuda=g:0,primary_ctx=1 -filter_hw_device g -i in.mp4 -vf format=nv12,hwupload",
    ],
)
def test_gives_the_pictures_of_the_cpu(ffmpeg, source):
    assert "NVIDIA" in ffmpeg(f"{source} -c:v h264_warpenc gpu.mp4")
    ffmpeg("-i in.mp4 -c:v h264_warpenc -device cpu cpu.mp4")
    assert len(pictures("gpu.mp4")) == 120
    assert pictures("gpu.mp4") == pictures("cpu.mp4")


def test_ten_bit_hdr_gives_the_pictures_of_the_cpu(ffmpeg):
    hdr = f"{NVDEC} -vf scale_cuda=format=p010le,setparams=color_trc=smpte2084"
    assert "tone-mapped" in ffmpeg(f"{hdr} -c:v h264_warpenc gpu.mp4")
    ffmpeg(f"{hdr},hwdownload,format=p010le -c:v h264_warpenc -device cpu cpu.mp4")
    assert pictures("gpu.mp4") == pictures("cpu.mp4")


@pytest.mark.parametrize("option", ["-output-depth 10", "-tune lossless"])
def test_ten_bit_frames_give_the_ten_bits_of_the_cpu(ffmpeg, option):
    deep = f"{NVDEC} -frames:v 5 -vf scale_cuda=format=p010le"
    ffmpeg(f"{deep} -c:v h264_warpenc {option} gpu.mp4")
    ffmpeg(f"{deep},hwdownload,format=p010le -c:v h264_warpenc {option} -device cpu cpu.mp4")
    assert probe("gpu.mp4")["pix_fmt"] == "yuv420p10le" and pictures("gpu.mp4") == pictures("cpu.mp4")


def test_frames_of_another_subsampling_are_refused_by_name(ffmpeg):
    assert "yuv444p" in ffmpeg("-i in.mp4 -vf format=yuv444p,hwupload_cuda -c:v h264_warpenc out.mp4", fails=True)


def test_a_ladder_has_aligned_segments(ffmpeg):
    heights = (360, 270, 180, 144)
    graph = "split=4[0a][1a][2a][3a];" + ";".join(f"[{i}a]scale_cuda=-2:{h}[{i}b]" for i, h in enumerate(heights))
    rungs = [
        f"-map [{i}b] -c:v h264_warpenc -b:v {h}k -g 24 -sc_threshold 0 -hls_time 1 {h}-.m3u8"
        for i, h in enumerate(heights)
    ]
    ffmpeg(f"{NVDEC} -filter_complex {graph} {' '.join(rungs)}")
    segments = list(Path().glob("*.ts"))
    assert len(segments) == 4 * 5
    for segment in segments:
        assert len(pictures(segment)) == 24 and keyframes(segment) == [0]
