"""Ten bits reach the stream, and HDR keeps what describes it."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from crafted import MASTERED, make_hdr
from edited import join
from exact import DISPLAY, HDR_FACTS, containers_hdr, make_raw, samples_of, streams_hdr
from media import colour_tags, make_clip, probe, psnr, reference

DEEP = "--output-depth 10 --qp 1"
# Each row rises by one level of 10 bits at every second pixel, so 8 bits would be off by up to two.
RAMP = np.broadcast_to(400 + np.arange(32) // 2, (2, 32, 32))


def ramp_in(pixel_format):
    """As the samples whose luma is RAMP."""
    if pixel_format.startswith("gbrp"):
        light = np.stack([(RAMP - 64) / 876] * 3, 1)
        return light.astype("<f4") if "f32" in pixel_format else np.round(light * 65535).astype("<u2")
    depth, chroma_rows = int(pixel_format[7:9]), {"420": 16, "422": 32, "444": 64}[pixel_format[3:6]]
    return (np.concatenate([RAMP, np.full((2, chroma_rows, 32), 512)], 1) << depth - 10).astype("<u2")


def luma_of(name):
    return samples_of(name, "yuv420p10le").reshape(-1, 48, 32)[:, :32].astype(int)


@pytest.mark.parametrize("pixel_format", ["yuv420p10le", "yuv422p12le", "yuv444p16le", "gbrp16le", "gbrpf32le"])
def test_deep_raw_frames_keep_their_bits(warpenc, pixel_format):
    Path("in.raw").write_bytes(ramp_in(pixel_format).tobytes())
    warpenc(f"in.raw --input-size 32x32 --input-format {pixel_format} --fps 25 -o out.mp4 {DEEP}")
    assert np.abs(luma_of("out.mp4") - RAMP).mean() < 0.2


@pytest.mark.parametrize(("pixel_format", "depth"), [("rgb48le", 16), ("gbrp10le", 10)])
def test_deep_white_and_red_have_the_standards_values(warpenc, pixel_format, depth):
    pixels = np.broadcast_to(np.array([[1, 1, 1], [1, 0, 0]], "<u2")[:, None] * (2**depth - 1), (2, 256, 3))
    Path("in.raw").write_bytes((pixels if depth == 16 else pixels[..., [1, 2, 0]].transpose(0, 2, 1)).tobytes())
    warpenc(f"in.raw --input-size 16x16 --input-format {pixel_format} --fps 25 -o out.mp4 {DEEP}")
    planes = samples_of("out.mp4", "yuv420p10le").reshape(2, 384)
    assert planes[:, [0, 256, 320]].tolist() == [[940, 512, 512], [250, 409, 960]]


def test_rgb_of_eight_bits_is_not_rounded_to_eight_again(warpenc):
    greys = np.broadcast_to(np.arange(100, 132, dtype=np.uint8)[:, None], (32, 32, 3))
    warpenc(f"{make_raw('in.png', greys, 'rgb24', more='')} -o out.mp4 {DEEP}")
    assert np.abs(luma_of("out.mp4")[0] - (64 + greys[..., 0] / 255 * 876)).mean() < 0.5


def test_the_hosts_filters_keep_the_bits(warpenc):
    ramp = ramp_in("yuv420p10le")
    warpenc(f"{make_raw('in.y4m', ramp, 'yuv420p10le', more='-vf setfield=tff -strict -1')} -o fields.mp4 {DEEP}")
    assert len(luma_of("fields.mp4")) == 4 and np.abs(luma_of("fields.mp4") - RAMP[0]).mean() < 0.2

    make_raw("square.h264", ramp, "yuv420p10le", more="-qp 0")
    reference("-i square.h264 -c copy in.mp4")
    reference("-i in.mp4 -c copy -metadata:s:v rotate=90 turned.mp4")
    warpenc(f"turned.mp4 -o upright.mkv {DEEP}")
    assert np.abs(luma_of("upright.mkv") - np.rot90(RAMP[0])).mean() < 0.2

    reference("-i square.h264 -vf crop=32:16 -qp 0 wide.h264")
    warpenc(f"{join('both.h264', 'square.h264', 'wide.h264')} -o bars.mp4 {DEEP}")
    boxed = np.where((np.arange(32) // 8 % 3 == 0)[:, None], 64, RAMP[0])
    assert np.abs(luma_of("bars.mp4")[-1] - boxed).mean() < 0.2


def test_the_dump_and_the_psnr_follow_the_depth(warpenc):
    make_clip("in.mkv", frames=8, size="64x48", more="-vf format=yuv420p10le,gblur -pix_fmt yuv420p10le -c:v ffv1")
    options = "--output-depth 10 --split 2 --keyint 2 --dump-yuv out.yuv --stats-json -"
    figures = json.loads(warpenc(f"in.mkv -o out.mp4 {options}").stdout)
    assert figures["depth"] == 10 and figures["parts"] > 1
    assert Path("out.yuv").read_bytes() == samples_of("out.mp4", "yuv420p10le").tobytes()
    assert figures["psnr"]["y"] == pytest.approx(psnr("out.mp4", "in.mkv"), abs=0.01)


def test_the_container_and_the_ladders_say_high_10(warpenc):
    make_clip(frames=2, size="64x48")
    for name in ("out.mp4", "out.m3u8", "out.mpd"):
        warpenc(f"in.y4m -o {name} --output-depth 10")
    assert [probe("out.mp4")[key] for key in ("profile", "pix_fmt")] == ["High 10", "yuv420p10le"]
    data = Path("out.mp4").read_bytes()
    start = data.index(b"avcC") - 4
    assert data[: start + int.from_bytes(data[start : start + 4], "big")].endswith(b"\xfd\xfa\xfa\0")  # 4:2:0, 10, 10
    for name in ("out.m3u8", "out.mpd"):
        assert set(re.findall(r'"avc1\.(....)', Path(name).read_text())) == {"6e00"}


@pytest.mark.parametrize(("transfer", "name"), [("smpte2084", "out.mp4"), ("arib-std-b67", "out.mkv")])
def test_hdr_keeps_its_samples_tags_and_metadata(warpenc, transfer, name):
    reference(f"-stream_loop 2 -i {make_hdr('one.mp4', transfer, x265=MASTERED)} -c copy in.mp4")
    assert "tone-mapped" not in warpenc(f"in.mp4 -o {name} {DEEP} --keyint 2").stderr
    assert colour_tags(name) == ["bt2020", transfer, "bt2020nc", "tv"]
    assert np.abs(samples_of(name, "yuv420p10le").astype(int) - samples_of("in.mp4", "yuv420p10le")).max() <= 1
    assert containers_hdr(name) == HDR_FACTS and streams_hdr(name) == [True, None, True]


def test_an_hdr_ladder_says_so(warpenc):
    warpenc(f"{make_hdr('in.mp4', x265=MASTERED)} -o out.m3u8 --output-depth 10")
    assert "VIDEO-RANGE=PQ" in Path("out.m3u8").read_text() and streams_hdr("out.m3u8") == [True]


def test_the_users_metadata_beats_the_inputs(warpenc):
    make_hdr("in.mp4", x265="master-display=G(1,2)B(3,4)R(5,6)WP(7,8)L(10,9):max-cll=2,1")
    warpenc(f"in.mp4 -o out.mp4 {DEEP} --mastering-display {DISPLAY} --cll 4000,400")
    assert containers_hdr("out.mp4") == HDR_FACTS and streams_hdr("out.mp4") == [True]
    warpenc(f"in.mp4 -o out.mp4 {DEEP} --mastering-display none --cll none")
    assert not containers_hdr("out.mp4") and streams_hdr("out.mp4") == [None]
