"""--output-fps."""

import json
from pathlib import Path

import pytest

from edited import add_sei
from media import flash_and_click, keyframes, make_clip, make_movie, numbered_clip, numbers, probe, times


@pytest.mark.parametrize(
    ("source", "rate", "output", "expected"),
    [
        ("in.y4m", "60", "30", list(range(0, 20, 2))),
        ("in.mkv", "60000/1001", "30000/1001", list(range(0, 20, 2))),
        ("in.mkv", "60", "24", [0, 2, 5, 7, 10, 12, 15, 17]),
        ("in.mkv", "24", "60", [frame * 2 // 5 for frame in range(50)]),
        ("in.mkv", "30000/1001", "30000/1001", list(range(20))),
        ("in.y4m", "30", "1/10", [0]),
    ],
)
def test_each_frame_shows_the_picture_of_its_time(warpenc, source, rate, output, expected):
    numbered_clip(source, 20, rate)
    warpenc(f"{source} -o out.mp4 --output-fps {output} --qp 5")
    assert numbers("out.mp4") == expected
    assert probe("out.mp4")["avg_frame_rate"].removesuffix("/1") == output


def test_the_sound_stays_in_step_and_frames_count_the_output(warpenc):
    make_movie("in.mp4")
    warpenc("in.mp4 -o out.mp4 --output-fps 50 --seek 1 --frames 80")
    assert flash_and_click("out.mp4") == pytest.approx((1, 1), abs=0.003) and len(times("out.mp4")) == 80


@pytest.mark.parametrize("output", ["10", "24", "50"])
def test_parts_make_the_frames_of_one_run_even_across_a_pause(warpenc, output):
    numbered_clip("in.mkv", 100, "24", "-vf setpts=N+70*gt(N\\,40) -fps_mode passthrough -g 9")
    flags = f"--output-fps {output} --qp 5 --keyint 7 --scenecut 0"
    assert json.loads(warpenc(f"in.mkv -o out.mp4 {flags} --split 16 --stats-json -").stdout)["parts"] >= 4
    warpenc(f"in.mkv -o whole.mp4 {flags} --split off")
    assert numbers("out.mp4") == numbers("whole.mp4") and times("out.mp4") == times("whole.mp4")
    assert keyframes("out.mp4") == keyframes("whole.mp4")


@pytest.mark.parametrize("output", ["25/2", "60"])
def test_each_caption_goes_out_once(warpenc, output):
    add_sei(
        make_clip("in.h264", frames=21, size="64x48", rate="25", more="-bf 0 -x264-params aud=1"),
        [(4, b"\xb5\x00\x31GA94\x03\x41\xff\xfc\x41\x42\xff")] * 21,
    )
    warpenc(f"in.h264 -o out.h264 --output-fps {output} --bframes 0")
    assert Path("out.h264").read_bytes().count(b"GA94\x03") == 21


def test_a_timecode_of_the_old_rate_is_left_out_by_name(warpenc):
    make_clip("in.mov", frames=4, more="-timecode 01:00:00:20")
    assert "the timecode" in warpenc("in.mov -o out.mov --output-fps 12").stderr
    assert "timecode" not in probe("out.mov")["tags"]
