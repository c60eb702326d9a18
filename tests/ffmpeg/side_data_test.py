"""What rides with the frames is kept or followed, or else named."""

import re
from pathlib import Path

import pytest

from crafted import exp_golomb, make_h264, packed, sei
from edited import join
from media import describe, keyframes, make_clip, side_data, syntax

ENCODE = "-i in.h264 -c:v h264_warpenc -b_strategy 0"
CAPTION = (4, b"\xb5\0\x31GA94\3\x41\xff\xfc\x80\xc1\xff")


def is_ffmpeg_7_or_later(log):
    return int(re.search(r"Lavc(\d+)", log)[1]) >= 61


def make_timecoded(rate, drops):
    def picture_timing(frame):
        counting = [(0, 4), (1, 1), (0, 2), (1, 1), (4 * drops, 5), (1, 1), (0, 1), (drops, 1)]
        return [(1, packed(*counting, (17 + frame, 8), (34, 6), (12, 6), (10, 5), (0, 24)))]

    make_h264("in.h264", picture_timing, rate=rate, x264="pic-struct=1")


def turned(frame):
    return [(47, packed((0, 1), (frame % 2, 1), (0, 1), (frame // 2 << 14, 16), exp_golomb(0), (0, 1)))]


@pytest.mark.parametrize(
    ("rate", "drops", "output"),
    [
        ("25", 0, "out.ts"),
        ("30000/1001", 1, "-s12m_tc 1 out.mp4"),
        ("50", 0, "-maxrate 500k -bufsize 500k -nal-hrd vbr out.h264"),
        ("60", 0, "out.h264"),
    ],
)
def test_each_frame_keeps_its_timecode(ffmpeg, rate, drops, output):
    make_timecoded(rate, drops)
    assert "left out" not in ffmpeg(f"{ENCODE} {output}")
    name = output.split()[-1]
    assert sorted(syntax(name, "n_frames")) == list(range(17, 23))
    assert None not in side_data(name, "12-1") and side_data(name, "12-1") == side_data("in.h264", "12-1")


def test_timecodes_that_come_after_a_global_header_are_named_once(ffmpeg):
    make_timecoded("25", drops=0)
    assert ffmpeg(f"{ENCODE} out.mp4").count('timecode" is left out') == 1
    assert "left out" not in ffmpeg(f"{ENCODE} -s12m_tc 0 out.ts") and not syntax("out.ts", "n_frames")


def test_each_frame_keeps_its_active_format(ffmpeg):
    make_h264("in.h264", lambda frame: [(4, b"\xb5\0\x31DTG1\x41" + bytes([0xF8 + frame]))])
    ffmpeg(f"{ENCODE} out.mp4")
    found = re.findall(rb"\xb5\0\x31DTG1\x41(.)", Path("out.mp4").read_bytes(), re.S)
    assert sorted(b"".join(found)) == list(range(0xF8, 0xFE)) and None not in side_data("out.mp4", "Active format")


@pytest.mark.parametrize(("kind", "quincunx", "order"), [(3, 0, 1), (3, 1, 1), (4, 0, 2), (0, 1, 1)])
def test_stereo_packing_is_kept(ffmpeg, kind, quincunx, order):
    fields = [exp_golomb(0), (0, 1), (kind, 7), (quincunx, 1), (order, 6), (0, 14 if quincunx else 30), (2, 2)]
    make_h264("in.h264", lambda _: [(45, packed(*fields))])
    ffmpeg(f"{ENCODE} out.h264")
    assert Path("out.h264").read_bytes().count(sei(45, packed(*fields))) == 6
    assert None not in side_data("out.h264", "Stereo")


def test_frames_that_ffmpeg_has_turned_are_not_turned_again(ffmpeg):
    make_h264("in.h264", lambda _: turned(2))
    ffmpeg(f"{ENCODE} out.ts")
    assert describe("out.ts")["streams"][0]["width"] == 48 and not any(side_data("out.ts", "isplaymatrix"))


def test_frames_that_are_left_unturned_keep_their_orientation(ffmpeg):
    make_h264("in.h264", turned, frames=8)
    if not is_ffmpeg_7_or_later(ffmpeg(f"-noautorotate {ENCODE} out.ts")):
        pytest.skip("before 7.1, ffmpeg does not tell such frames from those that it has turned")
    assert any(side_data("out.ts", "isplaymatrix"))
    assert side_data("out.ts", "isplaymatrix") == side_data("in.h264", "isplaymatrix")


@pytest.mark.parametrize("codec", ["h264", "mpeg4"])
def test_an_aspect_that_changes_in_mid_stream_is_followed(ffmpeg, codec):
    parts = [make_clip(f"{n}.h264", frames=3, more=f"-vf setsar={sar}") for n, sar in enumerate(("16/15", "64/45"))]
    join("in.h264", *parts)

    def aspects():
        return [frame["sample_aspect_ratio"] for frame in describe("out.ts", "-show_frames")["frames"]]

    if is_ffmpeg_7_or_later(ffmpeg(f"-i in.h264 -c:v {codec}_warpenc -sc_threshold 0 -bf 0 out.ts")):
        pytest.skip("from 7.0, ffmpeg gives every frame the aspect of the first")
    assert aspects() == ["16:15"] * 3 + ["64:45"] * 3 and keyframes("out.ts") == [0, 3]
    ffmpeg(f"-i in.h264 -c:v {codec}_warpenc -aspect 4:3 out.ts")
    assert aspects() == ["1:1"] * 6


def test_mpeg4_names_once_what_it_has_no_place_for(ffmpeg):
    make_h264("in.h264", lambda _: [CAPTION])
    assert ffmpeg("-i in.h264 -c:v mpeg4_warpenc out.avi").count('Closed Captions" is left out') == 1
    assert "left out" not in ffmpeg("-i in.h264 -c:v mpeg4_warpenc -a53cc 0 out.avi")
