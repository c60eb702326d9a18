"""Lossless video gives its frames back, or says why it cannot."""

import av
import numpy as np
import pytest
from PIL import Image

import warpenc
from decoded import decode, noise
from exact import assert_grey, every_level, samples_of

BYTES, WORDS = every_level(8, count=5), every_level(10, count=5)


def grey_of(video, depth):
    return np.stack([frame.to_ndarray(format="gray10le" if depth > 8 else "gray") for frame in decode(video)])


@pytest.mark.parametrize(
    ("levels", "options", "depth"),
    [
        (BYTES, {}, 8),
        (WORDS, {}, 10),
        (BYTES > 127, {}, 8),
        (BYTES, {"pix_fmt": "gray10le"}, 10),
        (BYTES.astype(np.uint16), {"output_depth": 8}, 8),
    ],
)
def test_every_level_comes_back_through_pyav_and_ffmpeg(place, levels, options, depth):
    assert_grey(warpenc.encode(place(levels), crf=0, **options), levels, depth)


def test_a_value_range_stretches_the_numbers():
    assert np.array_equal(grey_of(warpenc.encode(BYTES > 127, qp=0, value_range=(0, 1)), 8), (BYTES > 127) * 255)


def test_grey_images_and_frames_come_back():
    big_endian = Image.frombytes("I;16B", (32, 32), WORDS[0].astype(">u2").tobytes())
    deep = [Image.fromarray(WORDS[0]), big_endian]
    deep += [av.VideoFrame.from_ndarray(WORDS[0], format=name) for name in ("gray10le", "gray16be")]
    assert np.array_equal(grey_of(warpenc.encode(deep, qp=0), 10), [WORDS[0]] * 4)
    plain = [Image.fromarray(BYTES[0]), av.VideoFrame.from_ndarray(BYTES[0], format="gray")]
    assert np.array_equal(grey_of(warpenc.encode(plain, qp=0), 8), [BYTES[0]] * 2)


def test_yuv_comes_back_at_its_own_depth(place):
    for depth, channels, pixel_format, shift in [
        (8, "nv12", "nv12", 0),
        (10, "i010", "yuv420p10le", 0),
        (10, "p010", "p010le", 6),
    ]:
        frames = every_level(depth, height=48) << shift
        video = warpenc.encode(place(frames), channels=channels, qp=0)
        assert np.array_equal(samples_of(video, pixel_format), frames.ravel())
    again = warpenc.encode(decode(video), qp=0)
    assert np.array_equal(samples_of(again, "p010le"), frames.ravel())


def test_an_odd_size_keeps_every_sample():
    with pytest.warns(warpenc.WarpencWarning, match="repeating the edge"):
        video = warpenc.encode(WORDS[:, :31, :29], qp=0)
    assert np.array_equal(grey_of(video, 10)[:, :31, :29], WORDS[:, :31, :29])


def test_many_clips_and_cameras_take_their_own_depths(tmp_path):
    plain, deep = warpenc.encode_many([BYTES, WORDS], qp=0)
    assert np.array_equal(grey_of(plain, 8), BYTES) and np.array_equal(grey_of(deep, 10), WORDS)
    with warpenc.CameraWriter(str(tmp_path / "{camera}-{episode}.mp4"), qp=0) as writer:
        writer.write(WORDS[:2])
        with pytest.raises(ValueError, match="have 8 bits, and the first made a lossless stream of 10"):
            writer.write(BYTES[:2])
    assert np.array_equal(grey_of((tmp_path / "1-0.mp4").read_bytes(), 10), WORDS[1:2])


@pytest.mark.parametrize(
    ("frames", "options", "cause"),
    [
        (noise(), {}, "RGB does not survive"),
        (BYTES / 255, {}, "floats would be rounded"),
        (WORDS + 1, {}, "from 1 to 1024.*holds 0 to 1023"),
        (WORDS, {"output_depth": 8}, "give output_depth=10"),
        (BYTES, {"value_range": (1, 255)}, "from 0 to 255.*holds 1 to 255"),
        (BYTES, {"range": "limited"}, "set range to full"),
        (every_level(10, height=48) + 1, {"channels": "i010"}, "to 1024"),
        (every_level(10, height=48) << 5, {"channels": "p010"}, "10 high bits"),
        (every_level(10, height=48), {"channels": "i010", "output_depth": 8}, "set output-depth to 10"),
    ],
)
def test_arrays_that_would_lose_something_are_refused(place, frames, options, cause):
    with pytest.raises(ValueError, match=cause):
        warpenc.encode(place(frames), qp=0, **options)


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        ([BYTES[0], WORDS[0]], "have 10 bits, and the first"),
        (Image.new("P", (16, 16)), "mode P .*RGB"),
        (Image.new("LA", (16, 16)), "alpha"),
        (Image.new("F", (16, 16)), "32 bits"),
        (av.VideoFrame(16, 16, "rgb24"), "rgb24 .*RGB"),
        (av.VideoFrame(16, 16, "yuva420p"), "alpha"),
        (av.VideoFrame(16, 16, "yuv422p"), "chroma is 4:2:0"),
        (av.VideoFrame(16, 16, "yuv420p12le"), "at most 10 bits"),
        (av.VideoFrame(16, 16, "grayf32le"), "floats"),
        (av.VideoFrame(15, 16, "yuv420p"), "15x16 is odd"),
    ],
)
def test_images_and_frames_that_would_lose_something_are_refused(frames, cause):
    with pytest.raises(ValueError, match=cause):
        warpenc.encode(frames, qp=0)
