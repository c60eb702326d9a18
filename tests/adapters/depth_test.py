"""Each library's way to ask for 10 bits, or for lossless video."""

import av
import imageio.v3 as iio
import numpy as np
import pytest
from PIL import Image

import warpenc
import warpenc.av
import warpenc.imageio
from exact import every_level, samples_of
from likeness import scene
from media import probe
from warpenc.diffusers import export_to_video


def write(frames, codec="libx264", options=None, **attributes):
    with av.open("out.mkv", "w") as container:
        stream = warpenc.av.add_stream(container, codec, options=options, **attributes)
        for frame in [*frames, None]:
            container.mux(stream.encode(frame))
    return "out.mkv"


@pytest.mark.parametrize(
    "keywords", [{"pix_fmt": "yuv420p10le", "profile": "High 10"}, {"options": {"x264-params": "output-depth=10"}}]
)
def test_pyav_gives_ten_bits(keywords):
    assert probe(write(scene(2), **keywords))["pix_fmt"] == "yuv420p10le"


@pytest.mark.parametrize(
    ("pixel_format", "depth", "keywords"),
    [
        ("gray", 8, {"options": {"qp": "0"}, "pix_fmt": "gray", "width": 32, "height": 32}),
        ("gray10le", 10, {"codec": "h264_nvenc", "options": {"tune": "lossless"}, "width": 32, "height": 32}),
    ],
)
def test_pyav_gives_grey_back(pixel_format, depth, keywords):
    levels = every_level(depth)
    write([av.VideoFrame.from_ndarray(each, format=pixel_format) for each in levels], **keywords)
    assert np.array_equal(samples_of("out.mkv", pixel_format), levels.ravel())


def test_a_lossless_tune_beats_a_rate_and_refuses_rgb():
    with pytest.warns(warpenc.WarpencWarning, match="crf 20 is ignored"), pytest.raises(ValueError, match="RGB"):
        write(scene(2), "h264_nvenc", {"tune": "lossless", "cq": "20"})


def test_imageio_gives_ten_bits():
    iio.imwrite("out.mp4", scene(2), plugin="warpenc", pixelformat="yuv420p10le")
    assert probe("out.mp4")["pix_fmt"] == "yuv420p10le"


def test_quality_ten_is_lossless_where_the_frames_allow_it():
    iio.imwrite("out.mp4", every_level(10), plugin="warpenc", quality=10)
    assert np.array_equal(samples_of("out.mp4", "gray10le"), every_level(10).ravel())
    masks = every_level(8, width=24)
    export_to_video(list(map(Image.fromarray, masks)), "out.mp4", quality=10)
    assert np.array_equal(samples_of("out.mp4", "gray"), masks.ravel())
    with pytest.warns(warpenc.WarpencWarning, match="taken as crf 1.*RGB"):
        iio.imwrite("out.mp4", scene(2), plugin="warpenc", quality=10)


def test_torchcodec_gives_ten_bits(to_tensor):
    from warpenc.torchcodec import VideoEncoder

    VideoEncoder(to_tensor(scene(2)).permute(0, 3, 1, 2), frame_rate=24).to_file("out.mp4", pixel_format="yuv420p10le")
    assert probe("out.mp4")["pix_fmt"] == "yuv420p10le"
