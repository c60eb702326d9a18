"""What rides with the video is kept, or named where the output has no place for it."""

from pathlib import Path

import pytest

from edited import add_png_chunk, add_sei, join
from media import codecs, describe, make_clip, make_movie, probe, reference

BARE = "-c:v libx264 -preset ultrafast -x264-params aud=1"


def captions(count):
    return [(4, b"\xb5\x00\x31GA94\x03\x41\xff\xfc" + bytes([0x20 + number, 0x80, 0xFF])) for number in range(count)]


def sei_payloads(name, start):
    """For each frame in display order, the few bytes that follow `start` in it."""
    data = Path(name).read_bytes()
    packets = sorted(probe(name)["packets"], key=lambda packet: packet["pts"])
    frames = [data[int(packet["pos"]) :][: int(packet["size"])] for packet in packets]
    return [frame.partition(start)[2][:5] for frame in frames]


@pytest.mark.parametrize(
    ("encoding", "flags", "step"),
    [("-c copy in.mp4", "--split 10 --keyint 5", 1), ("-c:v mpeg2video -vf setfield=tff -flags +ildct in.ts", "", 2)],
)
def test_each_frame_keeps_its_captions_once(warpenc, encoding, flags, step):
    add_sei(make_clip("in.h264", frames=40, size="64x48", more=BARE), captions(40))
    reference(f"-i in.h264 {encoding}")
    source = encoding.split()[-1]
    warpenc(f"{source} -o out.mp4 {flags}")
    found = sei_payloads("out.mp4", b"GA94\x03")
    assert found[::step] == [payload[8:13] for _, payload in captions(40)] and found.count(b"") == 40 * (step - 1)
    assert "left out of the MPEG-4 video: closed captions" in warpenc(f"{source} -o out.mp4 --codec mpeg4").stderr


@pytest.mark.parametrize("message", [(4, b"\xb5\x00\x31DTG1\x41\xfa"), (5, b"sixteen-byte-id.exposure=12")])
def test_the_active_format_and_user_data_are_kept(warpenc, message):
    add_sei(make_clip("in.h264", frames=3, more=BARE), [message] * 3)
    stream = warpenc("in.h264 -o - --muxer h264").stdout
    assert stream.count(message[1]) == 3 and b"x264" not in stream


def test_3d_packing_is_kept_in_every_container(warpenc):
    make_clip("in.h264", frames=2, more="-x264-params frame-packing=4")
    for output in ("out.ts", "out.mkv"):
        warpenc(f"in.h264 -o {output}")
        assert b"top and bottom" in reference(f"-i {output} -vf showinfo -f null -").stderr
    assert probe("out.mkv")["side_data_list"][0]["type"] == "top and bottom"
    assert "3D packing" in warpenc("in.h264 -o out.avi --codec mpeg4").stderr


def timecode_of(name):
    found = describe(name)
    tags = found["format"].get("tags", {}) | found["streams"][0].get("tags", {})
    return tags.get("timecode", tags.get("TIMECODE"))


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("-timecode 10:00:59;28 in.mov", "out.mp4 --seek 0.1", "10:01:00;03"),
        ("-timecode 10:00:00:07 in.mxf", "out.mkv", "10:00:00:07"),
        ("-timecode 10:00:00:07 in.mkv", "out.avi", "10:00:00:07"),
        ("-timecode 10:00:00:07 in.mkv", "out.mp4 --muxer fmp4", "10:00:00:07"),
        ("-gop_timecode 10:00:00:07 -vf setfield=tff -flags +ildct in.m2v", "out.mov", "10:00:00:14"),
    ],
)
def test_the_timecode_is_that_of_the_first_frame(warpenc, source, output, expected):
    make_clip(source, frames=6, rate="30000/1001")
    name = source.split()[-1]
    assert "tmcd" not in warpenc(f"{name} -o {output}").stderr
    assert timecode_of(output.split()[0]) == expected
    assert "the timecode" in warpenc(f"{name} -o out.ts --codec mpeg4").stderr


def test_each_frame_has_its_timecode_where_the_container_has_none_or_the_input_had(warpenc):
    def timecodes(name):
        frames = describe(name, "-show_frames", "-select_streams", "v")["frames"]
        return [frame["tags"]["timecode"] for frame in frames]

    for name, start in (("a", "01:00:00:23"), ("b", "07:00:00:00")):
        warpenc(f"{make_clip('in.mov', frames=2, more=f'-timecode {start}')} -o {name}.h264")
    warpenc(f"{join('in.h264', 'a.h264', 'b.h264')} -o out.mp4")
    assert timecodes("out.mp4") == ["01:00:00:23", "01:00:01:00", "07:00:00:00", "07:00:00:01"]
    assert timecode_of("out.mp4") == "01:00:00:23"


def test_any_tag_is_kept_or_named(warpenc):
    make_clip("in.mkv", frames=2, more="-metadata title=Kite -metadata SEED=42 -metadata:s:v LENS=wide")
    for output in ("out.mp4", "out.mov", "out.mp4 --muxer fmp4"):
        assert "tags of tracks (LENS)" in warpenc(f"in.mkv -o {output}").stderr
        assert describe(output.split()[0])["format"]["tags"].items() >= {"title": "Kite", "SEED": "42"}.items()
    assert "left out" not in warpenc("in.mkv -o out.mkv").stderr and probe("out.mkv")["tags"]["LENS"] == "wide"
    for output in ("out.avi", "out.ts"):
        assert "tags (SEED)" in warpenc(f"in.mkv -o {output}").stderr


def test_tags_can_be_set_and_removed(warpenc):
    make_clip("in.mkv", 4, more="-metadata title=Kite -metadata artist=Ann -metadata comment=Old")
    tags = "--metadata title=First --metadata title=Gull --metadata comment= --metadata prompt=a=[1,2]"
    warpenc(f"{tags} in.mkv -o out.mp4")
    warpenc(f"{tags} in.mkv -o clip.mp4 --clips 0-0.1")
    for name in ("out.mp4", "clip-0001.mp4"):
        found = {key.lower(): value for key, value in describe(name)["format"]["tags"].items()}
        assert found.items() >= {"title": "Gull", "artist": "Ann", "prompt": "a=[1,2]"}.items()
        assert "comment" not in found
    assert "tags (prompt)" in warpenc(f"{make_clip(frames=2)} {tags} -o out.avi").stderr
    assert describe("out.avi")["format"]["tags"]["title"] == "Gull"
    for text, reason in (("title", "KEY=VALUE"), ("=Gull", "KEY=VALUE"), ("encoder=mine", "how the file is stored")):
        assert reason in warpenc(f"in.mkv -o out.mp4 --metadata {text}", status=2).stderr


def test_usual_tags_stay_where_every_player_reads_them(warpenc):
    make_clip("in.mkv", frames=2, more="-metadata title=Kite")
    assert b"\xa9nam" in warpenc("in.mkv -o -").stdout


def test_an_images_text_becomes_tags(warpenc):
    add_png_chunk(make_clip("in.png", frames=1), b"tEXt", b"prompt\0a kite")
    warpenc("in.png -o out.mp4")
    assert describe("out.mp4")["format"]["tags"]["prompt"] == "a kite"


def test_cover_art_is_kept(warpenc):
    cover = Path(make_clip("cover.png", frames=1, size="32x32")).read_bytes()
    reference(f"-i {make_clip(frames=2)} -i cover.png -map 0 -map 1 -c:v:1 copy -disposition:v:1 attached_pic in.mp4")
    for source, output in (("in.mp4", "out.mkv"), ("out.mkv", "out.mp4")):
        assert "left out" not in warpenc(f"{source} -o {output}").stderr
        assert describe(output)["streams"][1]["disposition"]["attached_pic"] and cover in Path(output).read_bytes()


def test_a_cameras_telemetry_is_kept(warpenc):
    data = Path(make_clip("in.mov", frames=2, more="-timecode 01:02:03:04")).read_bytes()
    Path("in.mov").write_bytes(data.replace(b"tmcd", b"gpmd"))
    warpenc("in.mov -o out.mp4")
    assert describe("out.mp4")["streams"][1]["codec_tag_string"] == "gpmd"
    assert len(describe("out.mp4", "-show_packets", "-select_streams", "d")["packets"]) == 1
    assert "data track 1" in warpenc("in.mov -o out.mkv").stderr


@pytest.mark.parametrize(("source", "output"), [("-c:s ass in.mkv", "out.mp4"), ("-c:s mov_text in.mp4", "out.mkv")])
def test_subtitles_are_trimmed_to_both_ends_of_a_cut(warpenc, source, output):
    cues = [("00,100", "00,400", "gone"), ("00,500", "04,500", "early"), ("04,600", "09,000", "late")]
    Path("in.srt").write_text("".join(f"1\n00:00:{start} --> 00:00:{end}\n{text}\n\n" for start, end, text in cues))
    make_movie(source, "-i in.srt -g 10 -an", seconds=6)
    warpenc(f"{source.split()[-1]} -o {output} --seek 4 --duration 1")
    assert len(codecs(output)) == 2
    assert reference(f"-i {output} -c:s text -f srt -").stdout.decode().split() == (
        ["1", "00:00:00,000", "-->", "00:00:00,500", "early", "2", "00:00:00,600", "-->", "00:00:01,000", "late"]
    )
