"""Frames that are YUV already."""

from fractions import Fraction

import av
import numpy as np
import pytest

import warpenc
from decoded import centre, decode, noise, yuv

EXACT = {"qp": 1, "preset": "ultrafast"}


def i420(count=5):
    """Of 48x32, with planes that can be told apart."""
    ramp = np.arange(48 * 48).reshape(48, 48) % 48 + np.repeat([30, 100, 170], [32, 8, 8])[:, None]
    return (ramp + np.arange(count)[:, None, None]).astype(np.uint8)


def nv12_of(frames):
    chroma = frames[:, 32:].reshape(-1, 2, 16, 24).transpose(0, 2, 3, 1).reshape(-1, 16, 48)
    return np.concatenate([frames[:, :32], chroma], 1)


def av_frames(frames):
    return [av.VideoFrame.from_ndarray(frame, format="yuv420p") for frame in frames]


def test_every_form_of_yuv_gives_the_same_file_with_its_samples(place):
    frames = i420()
    data = warpenc.encode(place(frames), channels="i420", **EXACT)
    assert np.abs(np.stack([frame.to_ndarray() for frame in decode(data)]) - frames.astype(int)).max() <= 1
    padded = place(np.pad(nv12_of(frames), ((0, 0), (0, 3), (0, 16))))
    for video, channels in [
        (place(nv12_of(frames)), "nv12"),
        (padded[:, :48, :48], "nv12"),
        (iter(place(frames)), "i420"),
        (av_frames(frames), None),
        ([frame.reformat(format="nv12") for frame in av_frames(frames)], "bgr"),
    ]:
        assert warpenc.encode(video, channels=channels, **EXACT) == data
    assert warpenc.encode_many(place(frames[None]), channels="i420", **EXACT) == [data]


@pytest.mark.parametrize("name", ["i010", "p010", "yuv420p10le", "p010le", "yuv444p", "yuv422p10le", "yuyv422"])
def test_other_depths_and_subsamplings_keep_their_values(name):
    frames = i420()
    packed = {"i010": frames.astype(np.uint16) << 2, "p010": nv12_of(frames).astype(np.uint16) << 8}
    video = packed[name] if name in packed else [frame.reformat(format=name) for frame in av_frames(frames)]
    data = warpenc.encode(video, channels=name if name in packed else None, **EXACT)
    assert [plane.mean() for plane in yuv(decode(data)[0])] == pytest.approx([53.5, 123.5, 193.5], abs=1)


@pytest.mark.parametrize("name", ["yuv420p", "yuv444p", "yuvj420p", "yuvj422p"])
def test_a_pyav_frame_brings_its_colour(name):
    frame = av.VideoFrame(48, 32, name)
    for plane in frame.planes:
        plane.update(bytes([240]) * plane.buffer_size)
    frame.colorspace, frame.color_range = 6, 0 if "j" in name else 2
    (found,) = decode(warpenc.encode(frame, **EXACT))
    assert (found.colorspace, found.color_range, centre(found)) == (6, 2, [240] * 3)
    (found,) = decode(warpenc.encode(frame, input_color="bt709:bt709:bt709:tv", **EXACT))
    assert (found.colorspace, found.color_range, centre(found)) == (1, 1, [240] * 3)


def test_pyav_frames_may_be_rgb_or_upside_down():
    frames = [av.VideoFrame.from_ndarray(frame[..., ::-1].copy(), format="bgr24") for frame in noise()]
    assert warpenc.encode(frames) == warpenc.encode(noise())
    (frame,) = av_frames(noise(1, 48, 48)[..., 0])
    graph = av.filter.Graph()
    source = graph.add_buffer(width=48, height=32, format="yuv420p", time_base=Fraction(1, 25))
    graph.link_nodes(source, graph.add("vflip"), graph.add("buffersink")).configure()
    graph.push(frame)
    flipped = graph.pull()
    assert flipped.planes[0].line_size < 0
    assert warpenc.encode(flipped) == warpenc.encode(flipped.to_ndarray(), channels="i420")


def test_cameras_take_yuv(place, tmp_path):
    with warpenc.CameraWriter(tmp_path / "{camera}.mp4", channels="nv12") as writer:
        writer.write(place(nv12_of(i420(3))))
    assert (tmp_path / "2.mp4").read_bytes() == warpenc.encode(i420(3)[2], channels="i420")


@pytest.mark.parametrize(
    ("video", "options", "error", "message"),
    [
        (i420()[:, :47], {}, ValueError, r"\(5, 47, 48\) does not fit i420"),
        (noise(), {}, ValueError, r"use \(H \* 3 / 2, W\)"),
        (i420()[..., :32], {}, ValueError, "contiguous"),
        (i420() / 255, {}, TypeError, "float64: use uint8"),
        (i420(), {"value_range": (0, 255)}, ValueError, "drop layout and value_range"),
    ],
)
def test_what_is_no_yuv_is_refused(video, options, error, message):
    with pytest.raises(error, match=message):
        warpenc.encode(video, channels="i420", **options)
