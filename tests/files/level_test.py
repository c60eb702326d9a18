"""What the headers declare of the level and the frame rate is true of the finished file."""

import pytest

from media import make_clip, pictures, syntax

NOISE = "-vf noise=alls=100:allf=t"


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv", "out.ts", "out.avi", "out.h264"])
def test_a_level_that_turns_out_too_low_is_corrected(warpenc, name):
    result = warpenc(f"{make_clip(size='64x48', frames=48, more=NOISE)} -o {name} --level 1 --qp 10 --keyint 20")
    assert result.stderr.count("which it now declares") == 1
    assert set(syntax(name, "level_idc")) == {13}
    assert len(pictures(name)) == 48


def test_parts_are_corrected_as_one_stream(warpenc):
    clip = make_clip("in.mkv", size="64x48", frames=80, more=f"{NOISE} -c:v ffv1")
    result = warpenc(f"{clip} -o out.ts --level 1 --qp 10 --keyint 10 --split 20")
    assert result.stderr.count("needs level") == 1
    assert set(syntax("out.ts", "level_idc")) == {13}


def test_a_pipe_cannot_be_corrected_and_gets_a_warning(warpenc):
    result = warpenc(f"{make_clip(size='64x48', frames=48, more=NOISE)} -o - --muxer h264 --level 1 --qp 10")
    assert "level 1" in result.stderr and "which it now declares" not in result.stderr


@pytest.mark.parametrize(("timing", "fixed"), [("N", 1), ("N+3*trunc(N/10)", 0)])
def test_the_frame_rate_is_called_fixed_where_it_is(warpenc, timing, fixed):
    warpenc(f"{make_clip('in.mov', rate='25', more=f'-vf setpts={timing} -fps_mode vfr -c:v mpeg4')} -o out.mp4")
    assert set(syntax("out.mp4", "fixed_frame_rate_flag")) == {fixed}
