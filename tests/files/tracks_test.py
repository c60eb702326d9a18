"""Sound, subtitles, chapters and timing."""

from pathlib import Path

import pytest

from media import codecs, describe, flash_and_click, make_clip, make_movie, pictures, probe, reference, times

SUBTITLES = "1\n00:00:00,200 --> 00:00:00,800\nGrüße\n\n2\n00:00:01,000 --> 00:00:02,500\n日本語\n"
CHAPTERS = ";FFMETADATA1\ntitle=Été\n" + "".join(
    f"[CHAPTER]\nTIMEBASE=1/1\nSTART={i}\nEND={i + 1}\ntitle=Part {i}\n" for i in range(3)
)


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("-c:a libvorbis in.mkv", "out.mp4", "aac"),
        ("-c:a libvorbis in.mkv", "out.mkv", "vorbis"),
        ("-c:a pcm_s16le -ac 6 -ar 96000 in.mov", "out.mp4", "aac"),
        ("-c:a pcm_s16le in.mov", "out.mov", "pcm_s16le"),
        ("-c:a pcm_u8 -ar 37800 in.avi", "out.ts", "aac"),
        ("-c:a libopus in.mkv", "out.mov", "aac"),
        ("-c:a aac in.mp4", "out.ts", "aac"),
        ("-c:a aac in.ts", "out.mp4 --muxer fmp4", "aac"),
    ],
)
def test_sound_is_copied_or_becomes_aac_and_stays_in_sync(warpenc, source, output, expected):
    make_movie(source)
    warpenc(f"{source.split()[-1]} -o {output}")
    name = output.split()[0]
    assert codecs(name) == ["h264", expected]
    flash, click = flash_and_click(name)
    flash_before, click_before = flash_and_click(source.split()[-1])
    assert flash - click == pytest.approx(flash_before - click_before, abs=0.01)


def test_subtitles_chapters_and_tags_are_kept_where_they_fit(warpenc):
    Path("in.srt").write_text(SUBTITLES)
    Path("in.txt").write_text(CHAPTERS)
    make_movie(
        "in.mkv",
        "-i in.srt -i in.txt -map 0 -map 1 -map 2 -map_metadata 3 -c:s srt -c:a flac -metadata:s:s language=deu",
    )
    for source, output in (("in.mkv", "out.mp4"), ("in.mkv", "out.mkv"), ("out.mp4", "again.mkv")):
        assert "left out" not in warpenc(f"{source} -o {output}").stderr
        found = describe(output)
        assert reference(f"-i {output} -f srt -").stdout.decode().split() == SUBTITLES.split()
        assert found["streams"][2]["tags"]["language"] == "deu" and found["format"]["tags"]["title"] == "Été"
        assert [chapter["tags"]["title"] for chapter in found["chapters"]] == ["Part 0", "Part 1", "Part 2"]
    assert "left out of the TS file: subtitle track 2 (subrip), chapters" in warpenc("in.mkv -o out.ts").stderr

    warpenc("in.mkv -o out.mp4 --seek 1.2 --duration 0.6")
    assert [chapter["tags"]["title"] for chapter in describe("out.mp4")["chapters"]] == ["Part 1"]
    assert reference("-i out.mp4 -f srt -").stdout.decode().split()[1::3] == ["00:00:00,000", "日本語"]


@pytest.mark.parametrize("source", ["in.mp4", "in.mkv", "in.ts", "in.avi"])
def test_seek_and_duration_are_exact(warpenc, source):
    make_movie(source, "-c:v libx264 -x264-params keyint=20:open-gop=1:b-adapt=0:scenecut=0 -c:a ac3", seconds=4)
    exact = "--keyint 1 --qp 20"
    warpenc(f"{source} -o whole.mp4 {exact}")
    for seek, first in (("1.52", 38), ("0:01.6", 40), ("1.61", 41), ("0.04", 1)):
        warpenc(f"{source} -o part.mp4 {exact} --seek {seek} --duration 1")
        assert pictures("part.mp4") == pictures("whole.mp4")[first : first + 25]
    warpenc(f"{source} -o part.mp4 --seek 1.6 --duration 1")
    flash, click = flash_and_click("whole.mp4")
    assert flash_and_click("part.mp4") == pytest.approx((0.4, 0.4 + click - flash), abs=0.01)
    assert float(describe("part.mp4")["format"]["duration"]) == pytest.approx(1, abs=0.05)
    assert "no frame" in warpenc(f"{source} -o part.mp4 --seek 60", status=1).stderr


def test_an_edit_list_hides_what_it_hid(warpenc):
    make_movie("whole.mp4")
    reference("-ss 1.2 -i whole.mp4 -c copy in.mp4")
    warpenc("in.mp4 -o out.mp4")
    assert len(pictures("out.mp4")) == len(pictures("in.mp4")) == 45
    assert flash_and_click("out.mp4") == pytest.approx((0.8, 0.8), abs=0.01)


@pytest.mark.parametrize("offsets", [(500, 0), (0, 500)])
def test_timestamp_jumps_are_closed_with_the_sound_in_step(warpenc, offsets):
    first = make_movie("first.ts", f"-c:a mp2 -output_ts_offset {offsets[0]}", seconds=1.6)
    second = make_movie("second.ts", f"-c:a mp2 -output_ts_offset {offsets[1]}")
    Path("in.ts").write_bytes(Path(first).read_bytes() + Path(second).read_bytes())
    warpenc("in.ts -o out.mp4")
    assert len(pictures("out.mp4")) == 115 and times("out.mp4")[-1] < 4.7
    flash, click = flash_and_click("out.mp4")
    assert flash == pytest.approx(click, abs=0.015)


def test_standard_output_gets_a_fragmented_file(warpenc):
    make_movie("in.mkv", "-c:a flac")
    Path("out.mp4").write_bytes(warpenc("- -o - --keyint 25 --scenecut 0", input=Path("in.mkv").read_bytes()).stdout)
    assert Path("out.mp4").read_bytes().count(b"moof") == 3
    assert len(pictures("out.mp4")) == 75 and float(probe("out.mp4")["start_time"]) == 0
    make_clip(frames=2)
    assert set(warpenc("in.y4m -o - --muxer ts").stdout[::188]) == {0x47}
