"""Colours come out as a viewer of the source sees them, or the source is refused by name."""

import struct
import zlib
from pathlib import Path

import pytest

from crafted import BROWN, MASTERED, make_green, make_hdr
from edited import DISPLAY_P3, SRGB, add_jpeg_segment, add_png_chunk, add_to_sample_entry, colours, icc_profile, join
from exact import streams_hdr
from media import colour_tags, make_clip, probe, reference


def make_flat(colour, output, size="32x32", more=""):
    reference(f"-f lavfi -i color={colour}:s={size}:d=0.04,format=rgba{more} -frames:v 1 {output}")
    return output.split()[-1]


def shown(warpenc, source, flags=""):
    warpenc(f"{source} -o out.mp4 --qp 4 {flags}")
    return colours("out.mp4", "crop=8:8,")[-1]


@pytest.mark.parametrize(
    "source",
    [
        "in.png",
        "-pix_fmt rgba64be in.png",
        "-lossless 1 in.webp",
        "-c:v qtrle in.mov",
        "-c:v prores_ks -pix_fmt yuva444p10le in.mov",
        "-c:v libvpx-vp9 -pix_fmt yuva420p -lossless 1 in.webm",
    ],
)
def test_transparency_shows_black(warpenc, source):
    assert shown(warpenc, make_flat("0x40c080@0.25", source)) == pytest.approx([0x10, 0x30, 0x20], abs=3)


def test_transparency_in_a_palette_and_in_grey_but_not_in_raw_frames(warpenc):
    add_png_chunk(make_flat("white", "-pix_fmt gray grey.png"), b"tRNS", b"\0\xff")
    make_flat("lime@0", "-vf split[a][b];[a]palettegen[p];[b][p]paletteuse palette.png")
    reference("-i palette.png palette.gif")
    for source in ("grey.png", "palette.png", "palette.gif"):
        assert shown(warpenc, source) == pytest.approx([0, 0, 0], abs=1)
    make_flat("red@0", "-f rawvideo in.raw")
    assert shown(warpenc, "in.raw", "--input-size 32x32 --input-format rgba") == pytest.approx([255, 0, 0], abs=3)


@pytest.mark.parametrize(
    "source", ["-format half in.exr", "in.pfm", "-pix_fmt gbrp16le -color_trc linear -c:v ffv1 in.mkv"]
)
def test_linear_light_gets_the_curve_of_a_screen(warpenc, source):
    Path("in.raw").write_bytes(b"".join(struct.pack("<f", light) * 1024 for light in (0.18, 0.02, 0.8)))
    reference(f"-f rawvideo -pixel_format gbrpf32le -s 32x32 -i in.raw {source}")
    assert shown(warpenc, source.split()[-1]) == pytest.approx([231, 118, 39], abs=3)
    assert probe("out.mp4")["color_transfer"] == "bt709"


def test_dpx_is_not_taken_for_linear_light(warpenc):
    assert shown(warpenc, make_flat("0x505050", "in.dpx")) == pytest.approx([0x50] * 3, abs=2)
    assert probe("out.mp4")["color_transfer"] == "bt709"


@pytest.mark.parametrize(
    ("size", "matrix", "flags", "tag"),
    [
        ("1280x720", "bt709", "--crop 64:64", "bt709"),
        ("64x36", "bt601", "--scale 1280x720", "smpte170m"),
        ("64x36", "bt601", "--scale 32x18", None),
    ],
)
def test_untagged_video_is_tagged_when_its_size_would_mislead(warpenc, size, matrix, flags, tag):
    make_flat("0xc04020", "in.y4m", size, f",scale=out_color_matrix={matrix},format=yuv420p")
    assert shown(warpenc, "in.y4m", flags) == pytest.approx([0xC0, 0x40, 0x20], abs=3)
    assert probe("out.mp4").get("color_space") == tag


def test_untagged_video_that_turns_from_sd_to_hd_keeps_its_colours(warpenc):
    for name, size, matrix in (("a.h264", "64x36", "bt601"), ("b.h264", "1280x720", "bt709")):
        untagged = f",scale=out_color_matrix={matrix},format=yuv420p,setparams=colorspace=unknown"
        make_flat("0x20c040", f"-preset ultrafast {name}", size, untagged)
    assert shown(warpenc, join("in.h264", "a.h264", "b.h264")) == pytest.approx([0x20, 0xC0, 0x40], abs=4)


def add_profile(name, profile):
    if name.endswith(".png"):
        add_png_chunk(name, b"iCCP", b"x\0\0" + zlib.compress(profile))
    elif name.endswith(".jpg"):
        add_jpeg_segment(name, 0xE2, b"ICC_PROFILE\0\1\1" + profile)
    else:
        add_to_sample_entry(name, b"colr", b"prof" + profile)


@pytest.mark.parametrize("source", ["in.png", "in.jpg", "-pix_fmt yuv420p in.mov"])
def test_an_icc_profile_is_applied(warpenc, source):
    # Display P3 writes the red of sRGB so.
    name = make_flat("0xea3323", source)
    add_profile(name, icc_profile(DISPLAY_P3))
    red, green, blue = shown(warpenc, name)
    assert red > 250 and green < 12 and blue < 12


def test_a_profiles_curve_counts_and_srgb_changes_nothing(warpenc):
    plain = warpenc(f"{make_flat('0x2e2e2e', 'in.png')} -o -").stdout
    add_profile("in.png", icc_profile(SRGB))
    assert warpenc("in.png -o -").stdout == plain
    add_profile(
        make_flat("0x2e2e2e", "in.png"), icc_profile(SRGB, b"curv" + struct.pack(">4xI3H2x", 3, 0, 32768, 65535))
    )
    assert shown(warpenc, "in.png") == pytest.approx([118] * 3, abs=2)


def test_a_profile_of_tables_is_refused(warpenc):
    add_profile(make_flat("red", "in.png"), icc_profile(()))
    assert "'in.png': the ICC profile \"Example\"" in warpenc("in.png -o out.mp4", status=1).stderr


def test_dolby_vision_is_refused_only_without_an_ordinary_base(warpenc):
    for profile, base, status in ((8, 2, 0), (5, 0, 1)):
        record = struct.pack(">BBHB19x", 1, 0, profile << 9 | 1 << 3 | 0b101, base << 4)
        add_to_sample_entry(make_clip("in.mp4", frames=1), b"dvcC", record)
        assert ("Dolby Vision profile 5" in warpenc("in.mp4 -o out.mp4", status=status).stderr) == bool(status)


def test_hdr_is_mapped_from_its_stated_peak_or_kept_with_it(warpenc):
    make_hdr("in.mp4", colour="white", white_nits=1000, x265=MASTERED)
    assert shown(warpenc, "in.mp4") == pytest.approx([246] * 3, abs=2) and "side_data_list" not in probe("out.mp4")
    assert "tone-mapped" not in warpenc("in.mp4 -o out.mkv --keep-color --qp 4").stderr
    assert colour_tags("out.mkv") == ["bt2020", "smpte2084", "bt2020nc", "tv"]
    assert colours("out.mkv")[0] == pytest.approx(colours("in.mp4")[0], abs=2)
    assert {data.get("max_content") for data in probe("out.mkv")["side_data_list"]} == {None, 4000}
    assert "left out" not in warpenc("in.mp4 -o out.ts --keep-color").stderr and streams_hdr("out.ts") == [True]
    assert "mastering display" in warpenc("in.mp4 -o out.ts --keep-color --codec mpeg4").stderr


def test_hdr_and_sdr_may_follow_each_other_in_any_shape(warpenc):
    make_hdr("hdr.hevc")
    make_flat("0x806040", "-pix_fmt yuv420p -x265-params log-level=none sdr.hevc", "128x64")
    assert shown(warpenc, join("in.hevc", "hdr.hevc", "sdr.hevc")) == pytest.approx(BROWN, abs=4)
    assert shown(warpenc, join("in.hevc", "sdr.hevc", "hdr.hevc")) == pytest.approx(BROWN, abs=4)
    assert colours("out.mp4", "crop=8:8:0:0,")[-1] == pytest.approx([0, 0, 0], abs=1)


@pytest.mark.parametrize("source", ["in.mp4", "in.y4m", "in.png"])
def test_mpeg4_becomes_bt601_in_limited_range_unless_asked(warpenc, source):
    if source == "in.png":
        make_flat("0x20c040", source)
    else:
        make_green(source, "bt709" if source == "in.mp4" else "bt470bg", "pc")
    assert shown(warpenc, source, "--codec mpeg4") == pytest.approx([32, 192, 64], abs=4)
    assert colour_tags("out.mp4")[2:] == [None if source == "in.y4m" else "smpte170m", "tv"]
    assert shown(warpenc, source, "--codec mpeg4 --keep-color") == pytest.approx([32, 192, 64], abs=4)
    assert (
        colour_tags("out.mp4")[2:]
        == {"in.mp4": ["bt709", "pc"], "in.y4m": [None, "pc"], "in.png": ["bt709", "tv"]}[source]
    )
