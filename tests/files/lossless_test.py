"""A lossless run gives its input back, or says why it cannot."""

import struct
from pathlib import Path

import numpy as np
import pytest

from edited import add_png_chunk, add_to_sample_entry, join
from exact import assert_grey, every_level, make_raw, samples_of
from media import colour_tags, make_clip, pictures, probe


@pytest.mark.parametrize(
    ("pixel_format", "depth", "name", "more"),
    [
        ("gray", 8, "in.y4m", "-color_range tv"),
        ("gray10le", 10, "in.mkv", "-c:v ffv1 -colorspace bt709"),
        ("gray16le", 10, "in%d.png", ""),
    ],
)
def test_every_level_of_grey_comes_back(warpenc, pixel_format, depth, name, more):
    levels = every_level(depth)
    warpenc(f"{make_raw(name, levels, pixel_format, more=more)} -o out.mp4 --crf 0")
    assert colour_tags("out.mp4")[3] == "pc"
    assert_grey("out.mp4", levels, depth)


def test_grey_keeps_its_numbers_at_a_chosen_depth_and_under_any_curve(warpenc):
    levels = every_level(8, count=1)
    add_png_chunk(make_raw("in.png", levels, "gray", more=""), b"gAMA", struct.pack(">I", 100000))
    warpenc("in.png -o deep.mp4 --qp 0 --output-depth 10")
    assert_grey("deep.mp4", levels, 10)
    warpenc(f"{make_raw('wide.png', levels.astype('<u2'), 'gray16le', more='')} -o out.mp4 --qp 0 --output-depth 8")
    assert np.array_equal(samples_of("out.mp4", "gray"), levels.ravel())


@pytest.mark.parametrize(("pixel_format", "depth"), [("yuv420p", 8), ("nv21", 8), ("yuv420p10le", 10)])
def test_yuv_of_an_odd_size_comes_back_with_an_edge_added(warpenc, pixel_format, depth):
    samples = every_level(depth).ravel()[: 31 * 31 + 2 * 16 * 16]
    Path("in.raw").write_bytes(samples.tobytes())
    result = warpenc(f"in.raw --input-size 31x31 --input-format {pixel_format} --fps 25 -o out.mp4 --qp 0")
    assert "repeating the edge" in result.stderr
    back = samples_of("out.mp4", pixel_format)
    assert np.array_equal([*back[:1024].reshape(32, 32)[:31, :31].ravel(), *back[1024:]], samples)


def test_interlaced_frames_stay_woven(warpenc):
    make_clip(frames=3, size="64x48", more="-vf setfield=tff")
    assert "woven" in warpenc("in.y4m -o out.mp4 --qp 0").stderr
    assert pictures("out.mp4") == pictures("in.y4m") and probe("out.mp4")["avg_frame_rate"] == "24/1"


def test_a_containers_crop_is_named(warpenc):
    add_to_sample_entry(make_clip("in.mov", 1, "64x48"), b"clap", struct.pack(">8i", 32, 1, 16, 1, 0, 1, 0, 1))
    assert "only the 32x16 samples" in warpenc("in.mov -o out.mp4 --qp 0").stderr


@pytest.mark.parametrize(
    ("pixel_format", "options", "cause"),
    [
        ("rgb24", "", "it is rgb24, and RGB"),
        ("pal8", "", "it is pal8, and RGB"),
        ("yuv422p", "", "chroma is 4:2:0"),
        ("yuva420p", "", "no alpha"),
        ("ya8", "", "no alpha"),
        ("grayf32le", "", "floats"),
        ("yuv420p12le", "", "at most 10 bits"),
        ("gray16le", "", "the value 1028, and a stream of 10 bits holds 0 to 1023"),
        ("yuv420p10le", "--output-depth 8", "set output-depth to 10"),
    ],
)
def test_what_would_be_lost_is_an_error(warpenc, pixel_format, options, cause):
    Path("in.raw").write_bytes(b"\4" * 4096)
    raw = f"in.raw --input-size 16x16 --input-format {pixel_format} --fps 25"
    assert cause in warpenc(f"{raw} -o out.mp4 --qp 0 {options}", status=1).stderr and not Path("out.mp4").exists()


def test_a_change_in_mid_stream_is_an_error_unless_it_was_asked_for(warpenc):
    first = make_clip("a.h264", 1, "64x48")
    join("size.h264", first, make_clip("b.h264", 1, "32x24"))
    assert "from 64x48 to 32x24" in warpenc("size.h264 -o out.mp4 --qp 0", status=1).stderr
    warpenc("size.h264 -o out.mp4 --qp 0 --scale 32x24")
    assert len(pictures("out.mp4")) == 2
    join("range.h264", first, make_clip("c.h264", 1, "64x48", more="-color_range pc"))
    assert "colour is not the stream's" in warpenc("range.h264 -o out.mp4 --qp 0", status=1).stderr


def test_a_ladder_cannot_be_lossless(warpenc):
    assert "cannot have lossless" in warpenc(f"{make_clip(frames=1)} -o out.m3u8 --crf 0", status=2).stderr
