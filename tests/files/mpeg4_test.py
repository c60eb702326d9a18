"""The second codec in its containers."""

from fractions import Fraction
from pathlib import Path

import pytest

from media import codecs, flash_and_click, make_clip, make_movie, pictures, probe, psnr, times


@pytest.mark.parametrize("rate", ["30000/1001", "105611/500"])
def test_every_container_shows_the_same_pictures_at_the_rate(warpenc, rate):
    make_clip(frames=20, size="70x38", rate=rate)
    warpenc("in.y4m -o out.m4v --codec mpeg4 --qp 3")
    assert Path("out.m4v").read_bytes().startswith(b"\0\0\1\xb0") and psnr("out.m4v", "in.y4m") > 33
    expected = pictures("out.m4v")
    assert len(expected) == 20
    for name in ("out.avi", "out.mp4", "out.mkv", "out.ts"):
        warpenc(f"in.y4m -o {name} --codec mpeg4 --qp 3")
        stream = probe(name)
        assert (stream["codec_name"], stream["width"], stream["height"]) == ("mpeg4", 70, 38)
        assert pictures(name) == expected
        if name in ("out.avi", "out.mp4"):
            assert Fraction(stream["avg_frame_rate"]) == Fraction(rate)
    assert probe("out.avi")["codec_tag_string"] == "XVID"
    assert times("out.mkv")[-1] == pytest.approx(19 / Fraction(rate), abs=0.001)


@pytest.mark.parametrize(("sound", "expected"), [("aac", "ac3"), ("pcm_s16le", "pcm_s16le")])
def test_sound_in_avi_stays_in_sync(warpenc, sound, expected):
    make_movie("in.mov", f"-c:a {sound}")
    warpenc("in.mov -o out.avi --codec mpeg4")
    assert codecs("out.avi") == ["mpeg4", expected]
    warpenc("out.avi -o back.mp4")
    flash, click = flash_and_click("back.mp4")
    assert flash == pytest.approx(click, abs=0.05)


def test_avi_holds_uneven_timing_and_h264(warpenc):
    make_clip("in.nut", more="-vf setpts=N+N*N/8 -fps_mode passthrough -c:v rawvideo")
    make_clip(
        "close.mkv",
        rate="25",
        more="-vf settb=1/1000,setpts=N*40-mod(N\\,2)*35 -fps_mode passthrough -enc_time_base 1/1000",
    )
    for source in ("in.nut", "close.mkv"):
        for codec in ("mpeg4", "h264"):
            warpenc(f"{source} -o out.avi --codec {codec}")
            assert len(pictures("out.avi")) == 24


def test_what_belongs_to_the_other_codec_is_named(warpenc):
    make_clip(frames=2)
    assert "belongs to the codec h264" in warpenc("in.y4m -o out.avi --codec mpeg4 --no-cabac", status=2).stderr
    assert "belongs to the codec mpeg4" in warpenc("in.y4m -o out.avi --qpel", status=2).stderr
    assert "cannot hold the codec mpeg4" in warpenc("in.y4m -o out.h264 --codec mpeg4", status=2).stderr


def test_a_size_past_every_level_gets_a_notice(warpenc):
    make_clip(frames=1, size="1920x1080")
    assert "1920x1080" in warpenc("in.y4m -o out.mp4 --codec mpeg4 --profile simple").stderr
    assert probe("out.mp4")["profile"] == "Simple Profile"


def test_parts_and_a_target_size(warpenc):
    make_clip("in.mp4", frames=120, size="64x48")
    warpenc("in.mp4 -o out.avi --codec mpeg4 --keyint 20 --split 40 --qp 3")
    assert len(pictures("out.avi")) == 120 and psnr("out.avi", "in.mp4") > 33
    warpenc("in.mp4 -o out.mp4 --codec mpeg4 --target-size 12K")
    assert 11_500 < Path("out.mp4").stat().st_size <= 12_000
