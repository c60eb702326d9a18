"""The output looks like the source."""

import struct
from pathlib import Path

import pytest

from media import make_clip, pictures, probe, psnr, reference


def size(name):
    return probe(name)["width"], probe(name)["height"]


def shown(name):
    """As a player turns it."""
    reference(f"-i {name} -pix_fmt yuv420p {name}.y4m")
    return f"{name}.y4m"


@pytest.mark.parametrize("matrix", [(0, 1, -1, 0), (0, -1, 1, 0), (-1, 0, 0, -1), (-1, 0, 0, 1), (0, 1, 1, 0)])
def test_rotation_and_mirroring_apply_once(warpenc, matrix):
    data = bytearray(Path(make_clip("in.mov", frames=3)).read_bytes())
    struct.pack_into(">2i4x2i", data, data.index(b"tkhd") + 44, *(entry << 16 for entry in matrix))
    Path("in.mov").write_bytes(data)
    for output in ("out.mp4", "out.mkv", "out.ts"):
        warpenc(f"in.mov -o {output} --qp 10")
        assert psnr(shown(output), shown("in.mov")) > 40
    assert size("out.mp4") == (128, 96)
    warpenc("in.mov -o out.mp4 --scale 48x-2")
    assert size(shown("out.mp4")) == ((48, 64) if matrix[1] else (48, 36))


@pytest.mark.parametrize(("transfer", "clip_size"), [("smpte2084", "64x48"), ("arib-std-b67", "63x47")])
def test_hdr_is_tone_mapped(warpenc, transfer, clip_size):
    to_hdr = f"zscale=tin=bt709:pin=bt709:min=bt709:t={transfer}:p=bt2020:m=bt2020nc:npl=203,format=yuv444p10le"
    colour = f"color=0x806040:size=64x48,format=yuv444p,scale={clip_size}"
    reference(f"-f lavfi -i {colour} -frames:v 2 -vf {to_hdr} -c:v ffv1 in.mkv")
    assert warpenc("in.mkv -o out.mp4").stderr.count("tone-mapped") == 1
    stream = probe("out.mp4")
    assert [stream[key] for key in ("color_transfer", "color_primaries", "color_space")] == ["bt709"] * 3
    colour = reference("-i out.mp4 -vf scale=1:1,format=rgb24 -frames:v 1 -f rawvideo -").stdout
    assert list(colour) == pytest.approx([0x80, 0x60, 0x40], abs=8)


@pytest.mark.parametrize(
    ("flags", "filters", "aspect"),
    [
        ("--scale 96x-2", "scale=96:72", "1:1"),
        ("--scale -2x120", "scale=160:120", "1:1"),
        ("--scale 64x96", "scale=64:96", "2:1"),
        ("--crop 64:32:2:10", "crop=64:32:2:10", "1:1"),
        ("--crop 64x48 --scale 32x24", "crop=64:48,scale=32:24", "1:1"),
    ],
)
def test_crop_and_scale_agree_with_ffmpeg(warpenc, flags, filters, aspect):
    make_clip(frames=3)
    warpenc(f"in.y4m -o out.mp4 --qp 1 {flags}")
    reference(f"-i in.y4m -sws_flags lanczos+accurate_rnd -vf {filters} expected.y4m")
    assert psnr("out.mp4", "expected.y4m") > 45
    assert probe("out.mp4")["sample_aspect_ratio"] == aspect


def test_bad_geometry_is_named(warpenc):
    make_clip(frames=1)
    assert "128x96" in warpenc("in.y4m -o out.mp4 --crop 64:64:80:0", status=1).stderr
    for flag in (
        "--scale 65x48",
        "--scale -2x-2",
        "--scale big",
        "--crop 0:0",
        "--crop 2:2:1:0",
        "--seek -1",
        "--duration 0",
        "--fps 0",
    ):
        assert f'"{flag.split()[1]}"' in warpenc(f"in.y4m -o out.mp4 {flag}", status=2).stderr


def test_denoising_saves_bits_with_or_without_a_strength(warpenc):
    make_clip(frames=8, more="-vf noise=alls=10:allf=t")
    sizes = [len(warpenc(f"{flag} in.y4m -o - --qp 20").stdout) for flag in ("", "--denoise", "--denoise 10")]
    assert sizes[0] > 1.3 * sizes[1] > 1.3 * sizes[2]


def test_gifs_sequences_and_raw_frames(warpenc):
    make_clip(frames=5)
    reference("-i in.y4m -start_number 100 f%04d.png -f rawvideo in.yuv -pix_fmt rgb24 -f rawvideo in.rgb in.gif")
    for source in (
        "in.gif",
        "f%04d.png --fps 24",
        "in.yuv --input-size 128x96 --fps 24",
        "in.rgb --input-size 128x96 --input-format rgb24 --fps 24",
    ):
        warpenc(f"{source} -o out.mp4")
        assert len(pictures("out.mp4")) == 5 and psnr("out.mp4", "in.y4m") > 20  # RGB changes the matrix.
        assert float(probe("out.mp4")["duration"]) == pytest.approx(5 / 24, abs=0.01)
    warpenc("- --input-size 128x96 -o out.mp4", input=Path("in.yuv").read_bytes())
    assert len(pictures("out.mp4")) == 5
    assert "--input-size" in warpenc("in.yuv -o out.mp4", status=1).stderr
    assert "cut off" in warpenc("in.yuv --input-size 130x96 -o out.mp4", status=1).stderr


def test_damage_is_counted_and_passed(warpenc):
    data = bytearray(Path(make_clip("in.ts", frames=48, more="-c:v libx264 -g 12")).read_bytes())
    for packet in range(len(data) // 376, len(data) // 376 + 12):
        data[188 * packet + 60 : 188 * packet + 100] = bytes(range(40))
    Path("in.ts").write_bytes(data)
    assert "of its frames had errors" in warpenc("in.ts -o out.mp4").stderr
    assert len(pictures("out.mp4")) == reference("-i in.ts -fps_mode passthrough -f framecrc -").stdout.count(b"\n0,")
