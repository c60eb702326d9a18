"""Fields, orientation, shape and crop, also where they change in mid-stream."""

import struct
from pathlib import Path

import pytest

from edited import add_jpeg_segment, add_png_chunk, add_sei, add_to_sample_entry, colours, exif, join
from media import make_clip, pictures, probe, psnr, reference, times

MARKED = "color=black:s=64x48,drawbox=0:0:32:24:white:fill"


def corner_is_white(name):
    return [colour[0] > 200 for colour in colours(name, "crop=8:8:20:4,")]


@pytest.mark.parametrize(
    ("order", "source", "flags"),
    [
        ("tff", "in.y4m", ""),
        ("tff", "-flags +ildct -q:v 1 -c:v mpeg2video in.ts", ""),
        ("bff", "-flags +ildct -crf 1 in.mp4", "--split 3 --keyint 3"),
        ("bff", "-field_order bb -c:v ffvhuff in.mkv", ""),
    ],
)
def test_each_field_becomes_a_frame(warpenc, order, source, flags):
    weave = f"scroll=h=0.03,interlace=scan={order}:lowpass=0"
    name = make_clip(source, frames=10, rate="50", more=f"-vf {weave}").split()[-1]
    assert warpenc(f"{name} -o out.mp4 --qp 10 {flags}").stderr.count("deinterlaced") == 1
    reference(f"-i {name} -vf bwdif=send_field:{order} expected.y4m")
    assert times("out.mp4") == pytest.approx([number / 50 for number in range(20)])
    assert probe("out.mp4")["avg_frame_rate"] == "50/1"
    assert psnr("out.mp4", "expected.y4m") > 45


def test_video_that_is_interlaced_in_part_keeps_its_speed(warpenc):
    make_clip("p.ts", frames=10, rate="25", more="-c:v libx264")
    make_clip("i.ts", frames=10, rate="25", more="-c:v libx264 -flags +ildct -vf setfield=tff -streamid 0:300")
    join("pi.ts", "p.ts", "i.ts")
    join("ip.ts", "i.ts", "p.ts")
    for source, output, count in (("pi.ts", "out.mp4", 30), ("pi.ts", "out.avi", 20), ("ip.ts", "out.avi", 40)):
        warpenc(f"{source} -o {output}")
        assert len(pictures(output)) == count and float(probe(output)["duration"]) == pytest.approx(0.8, abs=0.01)


@pytest.mark.parametrize("kind", ["jpg", "png"])
def test_each_image_is_turned_by_its_own_orientation(warpenc, kind):
    stored = {
        3: "hflip,vflip",
        1: "null",
        2: "hflip",
        4: "vflip",
        5: "transpose=0",
        6: "transpose=2",
        7: "transpose=3",
        8: "transpose=1",
    }
    for number, (orientation, turn) in enumerate(stored.items()):
        reference(f"-f lavfi -i {MARKED},{turn} -frames:v 1 {number}.{kind}")
        if kind == "jpg":
            add_jpeg_segment(f"{number}.jpg", 0xE1, b"Exif\0\0" + exif(orientation))
        else:
            add_png_chunk(f"{number}.png", b"eXIf", exif(orientation))
    warpenc(f"%d.{kind} -o out.mp4")
    assert corner_is_white("out.mp4") == [True] * 8


def test_a_stream_that_turns_over_stays_upright(warpenc):
    reference(f"-f lavfi -i {MARKED} -frames:v 4 a.h264")
    reference(f"-f lavfi -i {MARKED},hflip,vflip -frames:v 4 -x264-params aud=1 b.h264")
    half_a_turn_from_here_on = (47, b"\x10\x00\x09")
    add_sei("b.h264", [half_a_turn_from_here_on])
    warpenc(f"{join('in.h264', 'a.h264', 'b.h264', 'a.h264')} -o out.mp4")
    assert corner_is_white("out.mp4") == [True] * 12


@pytest.mark.parametrize("narrow", ["s=64x48,setsar=1/2", "s=32x48"])
def test_a_picture_of_another_shape_gets_bars(warpenc, narrow):
    reference("-f lavfi -i color=white:s=64x48 -frames:v 2 a.h264")
    reference(f"-f lavfi -i color=white:{narrow} -frames:v 2 b.h264")
    assert "bars" in warpenc(f"{join('in.h264', 'a.h264', 'b.h264', 'a.h264')} -o out.mp4 --qp 4").stderr
    for region, expected in (("16:48:0:0", 0), ("32:48:16:0", 255), ("16:48:48:0", 0)):
        greys = [colour[0] for colour in colours("out.mp4", f"crop={region},")]
        assert greys == pytest.approx([255, 255, expected, expected, 255, 255], abs=3)


def test_a_containers_crop_is_applied(warpenc):
    reference(f"-i {make_clip(frames=2)} -vf crop=100:80:8:12 expected.y4m")
    reference(
        "-i in.y4m -qp 0 in.mov -qp 0 -vf setsar=0 -write_crc32 0 "
        "-color_range tv -colorspace bt470bg -color_trc bt709 -color_primaries bt709 in.mkv"
    )
    add_to_sample_entry("in.mov", b"clap", struct.pack(">8i", 100, 1, 80, 1, -12, 2, 4, 1))
    # The crop takes the place of the colour tags.
    data = bytearray(Path("in.mkv").read_bytes())
    at = data.index(b"\x55\xb0")
    size = 3 + data[at + 2] - 0x80
    crop = b"".join(
        bytes([0x54, side, 0x81, pixels]) for side, pixels in {0xAA: 4, 0xBB: 12, 0xCC: 8, 0xDD: 20}.items()
    )
    data[at : at + size] = crop + bytes([0xEC, 0x80 + size - 18]) + bytes(size - 18)
    Path("in.mkv").write_bytes(data)
    for source, given in (("in.mov", None), ("in.mkv", None), ("-", bytes(data))):
        warpenc(f"{source} -o out.mp4 --qp 4", input=given)
        assert psnr("out.mp4", "expected.y4m") > 45 and probe("out.mp4").get("sample_aspect_ratio", "1:1") == "1:1"
