"""The plugin, beside imageio's own ffmpeg and pyav plugins."""

import io
import subprocess
import sys
import zipfile
from pathlib import Path

import av
import imageio.v2 as v2
import imageio.v3 as iio
import numpy as np
import pytest

import warpenc
import warpenc.imageio
from likeness import assert_alike, distance, facts, keyframes, rgb, scene

FRAMES = scene()


def ours(frames=FRAMES, **keywords):
    return iio.imwrite("<bytes>", frames, plugin="warpenc", extension=".mp4", **keywords)


@pytest.mark.parametrize(
    ("name", "frames", "keywords"),
    [
        ("a.mp4", FRAMES, {}),
        ("a.mkv", list(FRAMES), {"fps": 24, "codec": "libx264", "quality": 8, "pixelformat": "yuv420p"}),
        ("a.mov", FRAMES[..., 0], {"fps": 12.5, "bitrate": "2M", "ffmpeg_log_level": "error"}),
        ("a.mp4", scene(3, 40, 50), {"macro_block_size": 16, "quality": 10}),
        ("a.mp4", FRAMES, {"codec": "mpeg4", "quality": 9.5, "output_params": ["-movflags", "+faststart"]}),
    ],
)
def test_imwrite_is_like_the_ffmpeg_plugin(name, frames, keywords):
    iio.imwrite(f"our-{name}", frames, plugin="warpenc", **keywords)
    iio.imwrite(name, frames, plugin="FFMPEG", is_batch=True, **keywords)
    assert_alike(f"our-{name}", name)


def test_imwrite_is_like_the_pyav_plugin():
    for plugin in ("warpenc", "pyav"):
        keywords = {"codec": "libx264", "fps": 30, "in_pixel_format": "bgr24", "out_pixel_format": "yuv420p"}
        iio.imwrite(f"{plugin}.mp4", FRAMES, plugin=plugin, **keywords)
    assert_alike("warpenc.mp4", "pyav.mp4")


def test_imopen_takes_the_pyav_plugins_calls():
    for plugin in ("warpenc", "pyav"):
        with iio.imopen(f"{plugin}.mp4", "w", plugin=plugin) as file:
            file.init_video_stream("h264", fps=25, max_keyframe_interval=4)
            file.container_metadata["comment"] = "A cat"
            for frame in FRAMES:
                file.write_frame(frame)
    assert_alike("warpenc.mp4", "pyav.mp4")
    assert keyframes("warpenc.mp4") == [0, 4, 8]
    assert av.open("warpenc.mp4").metadata["comment"] == "A cat"


def test_get_writer_and_mimsave():
    for format_name in ("warpenc", "FFMPEG"):
        with v2.get_writer(f"{format_name}.mp4", format=format_name, mode="I", fps=20, quality=7) as writer:
            for frame in FRAMES:
                writer.append_data(frame)
    assert_alike("warpenc.mp4", "FFMPEG.mp4")
    v2.mimsave("all.mp4", list(FRAMES), format="warpenc", fps=20, quality=7)
    assert Path("all.mp4").read_bytes() == Path("warpenc.mp4").read_bytes()


@pytest.mark.parametrize(
    ("keywords", "own"),
    [
        ({"quality": 5}, {"crf": 25}),
        ({"quality": 10}, {"crf": 1}),
        ({"bitrate": 50_000, "quality": 5}, {"bitrate": 50}),
        ({"ffmpeg_params": ["-crf", 30, "-g", "3", "-profile:v", "main"]}, {"crf": 30, "g": 3, "profile": "main"}),
        ({"quality": 5, "output_params": ["-crf", "12", "-b:v", "0"]}, {"crf": 12}),
        ({"output_params": ["-x264-params", "keyint=5:no-cabac=1"]}, {"keyint": 5, "cabac": False}),
        ({"codec": "h264_nvenc", "output_params": ["-preset", "p3", "-cq", "28"]}, {"preset": "veryfast", "crf": 28}),
        ({"crf": 31, "metadata": {"title": "A cat"}}, {"crf": 31, "metadata": {"title": "A cat"}}),
    ],
)
def test_keywords_keep_their_meaning(keywords, own):
    assert ours(**keywords) == warpenc.encode(FRAMES, fps=10, colormatrix="smpte170m", **own)


def test_crf_beats_a_bitrate_as_in_libx264():
    with pytest.warns(warpenc.WarpencWarning, match="bitrate 1000k is ignored"):
        assert ours(bitrate="1M", output_params=["-crf", "20"]) == ours(crf=20)


@pytest.mark.parametrize(
    ("keywords", "name"),
    [
        ({"codec": "libvpx-vp9"}, "libvpx-vp9"),
        ({"pixelformat": "yuv444p"}, "yuv444p"),
        ({"in_pixel_format": "gbrp"}, "gbrp"),
        ({"audio_path": "a.wav"}, "audio_path"),
        ({"input_params": ["-r", "5"]}, "input_params"),
        ({"filter_sequence": [("hflip", "")]}, "filter_sequence"),
        ({"output_params": ["-vf", "hflip"]}, "vf"),
        ({"output_params": ["-intra"]}, "-intra"),
        ({"output_params": ["-x264-params", "subme=9"]}, "subme"),
        ({"quality": 11}, "quality 11"),
        ({"bitrate": "fast"}, "fast"),
    ],
)
def test_the_rest_is_refused_by_name_and_the_old_file_stays(keywords, name):
    Path("a.mp4").write_text("old")
    with pytest.raises((TypeError, ValueError), match=name):
        iio.imwrite("a.mp4", FRAMES, plugin="warpenc", **keywords)
    assert Path("a.mp4").read_text() == "old"


def test_an_error_in_the_frames_leaves_no_file():
    with pytest.raises(ValueError, match="32x32"):
        iio.imwrite("a.mp4", [FRAMES[0], FRAMES[0, :32, :32]], plugin="warpenc")
    assert not list(Path().iterdir())


def test_a_writer_that_is_dropped_finishes_and_a_closed_one_takes_no_more():
    writer = v2.get_writer("a.mp4", format="warpenc")
    writer.append_data(FRAMES[0])
    del writer
    with iio.imopen("a.mp4", "w", plugin="warpenc") as file:
        pass
    with pytest.raises(ValueError, match="closed"):
        file.write(FRAMES)
    assert facts("a.mp4")["times"] == [0]


def test_every_kind_of_output():
    file = io.BytesIO()
    iio.imwrite(file, iter(FRAMES), plugin="warpenc", extension=".mp4")
    iio.imwrite("a.zip/a.mp4", FRAMES, plugin="warpenc")
    assert file.getvalue() == zipfile.ZipFile("a.zip").read("a.mp4") == ours()
    assert facts(io.BytesIO(ours(FRAMES[0])))["times"] == [0]
    assert distance(rgb(io.BytesIO(ours(FRAMES.astype(np.float32) / 255))), FRAMES) < 4


def test_other_files_are_left_to_other_plugins():
    with pytest.raises(OSError, match="warpenc") as error:
        iio.imwrite("a.webm", FRAMES, plugin="warpenc")
    assert "'webm'" in str(error.value.__cause__)
    iio.imwrite("a.png", FRAMES[0])
    assert (iio.imread("a.png") == FRAMES[0]).all()


def test_a_tensor_gives_the_bytes_of_an_array(to_tensor):
    assert ours(to_tensor(FRAMES)) == ours(list(to_tensor(FRAMES))) == ours()


def test_the_package_imports_no_adapters_library():
    code = "import sys, warpenc, warpenc.diffusers; print({'av', 'aiortc', 'imageio', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
