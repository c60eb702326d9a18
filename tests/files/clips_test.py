"""--clips: one input into many files."""

import json
import signal
import subprocess
from pathlib import Path

import pytest

from media import describe, flash_and_click, make_clip, make_movie, numbered_clip, numbers, probe, reference, times


def cut(warpenc, arguments, **more):
    return sorted(json.loads(warpenc(f"{arguments} --stats-json -", **more).stdout)["clips"], key=lambda c: c["name"])


def names():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.parametrize(
    ("flags", "ranges"),
    [
        ("--clips 0.3003,2.002", [(0, 9), (9, 60), (60, 110)]),
        ("--clips 3.003-,0.1-0.2,0.1-0.5", [(90, 110), (3, 6), (3, 15)]),
        ("--clips every:1.5", [(0, 45), (45, 90), (90, 110)]),
        ("--clips 0.5-0.7 --seek 2.002", [(75, 81)]),
    ],
)
def test_each_clip_has_exactly_its_frames(warpenc, flags, ranges):
    numbered_clip("in.mkv", 110, "30000/1001", "-qp 5 -g 13")
    clips = cut(warpenc, f"in.mkv -o out.mp4 --qp 5 {flags}")
    assert names() == ["in.mkv", *(f"out-{number + 1:04}.mp4" for number in range(len(ranges)))]
    for clip, (first, end) in zip(clips, ranges, strict=True):
        assert numbers(clip["name"]) == list(range(first, end)) and times(clip["name"])[0] == 0
        assert clip["frames"] == end - first
        assert clip["end"] - clip["start"] == pytest.approx((end - first) / 29.97, abs=0.002)


def test_a_jump_over_a_gap_lands_on_the_picture_that_is_on_screen(warpenc):
    numbered_clip("in.mp4", 110, "25", "-qp 5 -g 13 -vf setpts=N+50*gt(N\\,80) -fps_mode passthrough")
    clips = cut(warpenc, "in.mp4 -o out.mp4 --qp 5 --output-fps 25 --clips 0-0.08,5.16-5.32")
    assert [numbers(clip["name"]) for clip in clips] == [[0, 1], [80, 80, 81, 82]]


@pytest.mark.parametrize(
    ("source", "output"), [("in.mp4", "out.mp4"), ("-c:a flac in.mkv", "out.ts"), ("-c:a aac in.ts", "out.mov")]
)
def test_the_sound_of_each_clip_is_in_step_and_ends_with_it(warpenc, source, output):
    *more, name = source.split()
    make_movie(name, " ".join([*more, "-g 10"]))
    before = flash_and_click(name)
    piped = {"input": Path(name).read_bytes()} if name == "in.ts" else {}
    clips = cut(warpenc, f"{'-' if piped else name} -o {output} --clips 0-0.2,1.8-2.08,1.96-", **piped)
    for clip in clips[1:]:
        flash, click = flash_and_click(clip["name"])
        assert flash - click == pytest.approx(before[0] - before[1], abs=0.003)
    for clip in clips:
        video, sound = describe(clip["name"])["streams"]
        assert float(sound["duration"]) == pytest.approx(
            float(video["duration"]), abs=0.25 if ".ts" in output else 0.05
        )


def test_subtitles_chapters_and_the_timecode_follow_each_clip(warpenc):
    Path("in.srt").write_text("1\n00:00:00,800 --> 00:00:01,400\nacross\n")
    Path("in.txt").write_text(";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/10\nSTART=5\nEND=15\ntitle=one\n")
    make_clip(frames=50, size="64x48", rate="25")
    reference("-i in.y4m -i in.srt -i in.txt -map_chapters 2 -metadata:s:v timecode=01:00:00:00 in.mkv")
    warpenc("in.mkv -o out.mkv --clips 1")
    expected = [
        ("00:00:00,800 --> 00:00:01,000", (0.5, 1), ":00:00"),
        ("00:00:00,000 --> 00:00:00,400", (0, 0.5), ":01:00"),
    ]
    for name, (shown, span, timecode) in zip(["out-0001.mkv", "out-0002.mkv"], expected, strict=True):
        assert shown in reference(f"-i {name} -f srt -").stdout.decode()
        [chapter] = describe(name)["chapters"]
        assert (float(chapter["start_time"]), float(chapter["end_time"])) == span
        assert probe(name)["tags"]["TIMECODE"] == f"01:00{timecode}"


@pytest.mark.parametrize(
    ("flags", "frames"),
    [("scenes", [20, 37, 13]), ("scenes:0", [20, 6, 31, 13]), ("scenes --output-fps 12", [10, 19, 6])],
)
def test_scenes_are_cut_at_their_first_frames_but_not_at_a_flash_or_in_a_fade(warpenc, flags, frames):
    shots = "hflip=enable='gte(n,20)',vflip=enable='gte(n,26)',negate=enable='eq(n,10)+gte(n,57)',fade=in:0:8"
    make_clip(frames=70, more=f"-vf {shots}")
    assert [clip["frames"] for clip in cut(warpenc, f"in.y4m -o out.mp4 --clips {flags}")] == frames


def test_whole_clips_stay_after_a_failure_and_nothing_is_replaced_unasked(warpenc):
    make_clip(frames=24, size="64x48")
    Path("out-0002.mp4").write_text("mine")
    refused = subprocess.run(["warpenc", "in.y4m", "-o", "out.mp4", "--clips", "0.5"], capture_output=True, check=False)
    assert b"'out-0002.mp4' exists" in refused.stderr and names() == ["in.y4m", "out-0002.mp4"]
    assert "for clip 2" in warpenc("in.y4m -o out.mp4 --clips 0-0.5,7-8", status=1).stderr
    assert len(times("out-0001.mp4")) == 12 and Path("out-0002.mp4").read_text() == "mine"
    assert "also the input" in warpenc("out-0001.mp4 -o out.mp4 --clips scenes", status=2).stderr


def test_ctrl_c_leaves_only_whole_clips(warpenc):
    clip = Path(make_clip(frames=60)).read_bytes()
    with subprocess.Popen(["warpenc", "-", "-o", "out.mp4", "--clips", "0.25,9"], stdin=subprocess.PIPE) as process:
        process.stdin.write(clip)  # Far more than a pipe holds, so the program is at work when this returns.
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        process.stdin.close()
        assert process.wait(timeout=60) == -signal.SIGINT
    assert names() == ["in.y4m", "out-0001.mp4"] and len(times("out-0001.mp4")) == 6


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        *[(f"--clips {text}", "clips") for text in ("5-3", "5,3", "1-2,3", "every:0", "shots", "1,,2", "1--2")],
        ("--clips 1 --target-size 1M", "a target size"),
        ("--clips 1 --muxer hls", "HLS"),
        ("--clips 1 --frames 9", "a count of frames"),
    ],
)
def test_bad_choices_are_named(warpenc, flags, words):
    assert words in warpenc(f"in.y4m -o out.mp4 {flags}", status=2).stderr and not names()
