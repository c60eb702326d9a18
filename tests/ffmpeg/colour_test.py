"""The pictures look right, and the tags describe them."""

import subprocess
from pathlib import Path

import pytest

from crafted import BROWN, MASTERED, make_dolby_vision, make_green, make_hdr
from edited import SRGB, add_jpeg_segment, colours, icc_profile, join
from media import colour_tags, make_clip, pictures, probe, reference, syntax

BT709 = ["bt709", "bt709", "bt709", "tv"]
PQ = ["bt2020", "smpte2084", "bt2020nc", "tv"]
GREEN = (32, 192, 64)


def jpeg_with_profile(colorants):
    reference("-f lavfi -i color=0x806040:size=64x48 -frames:v 1 -q:v 1 in.jpg")
    add_jpeg_segment("in.jpg", 0xE2, b"ICC_PROFILE\0\1\1" + icc_profile(colorants))
    return Path("in.jpg").read_bytes()


def near(colour, tolerance=4):
    return pytest.approx(list(colour), abs=tolerance)


@pytest.mark.parametrize("transfer", ["smpte2084", "arib-std-b67"])
def test_hdr_is_tone_mapped(ffmpeg, transfer):
    make_hdr("in.mp4", transfer)
    assert "tone-mapped" in ffmpeg("-i in.mp4 -c:v h264_warpenc -qp 10 out.mkv")
    assert colour_tags("out.mkv") == BT709 and syntax("out.mkv", "transfer_characteristics")[0] == 1
    assert colours("out.mkv") == [near(BROWN, 8)]
    ffmpeg("-i in.mp4 -pix_fmt p010le -c:v h264_warpenc -qp 10 p010.mkv")
    assert pictures("p010.mkv") == pictures("out.mkv")


def test_the_stated_peak_shapes_the_curve_and_is_dropped_with_the_hdr(ffmpeg):
    make_hdr("in.mp4", colour="white", white_nits=1000, x265=MASTERED)
    ffmpeg("-i in.mp4 -c:v h264_warpenc -qp 10 out.mkv")
    assert colours("out.mkv") == [near((246, 246, 246), 2)]
    assert not syntax("out.mkv", "max_display_mastering_luminance") and "side_data_list" not in probe("out.mkv")


@pytest.mark.parametrize("option", ["-keep-color 1", "-color_trc smpte2084", "-x264-params transfer=smpte2084"])
def test_hdr_that_is_asked_for_stays_with_its_mastering_display(ffmpeg, option):
    make_hdr("in.mp4", x265=MASTERED)
    assert "tone-mapped" not in ffmpeg(f"-i in.mp4 -c:v h264_warpenc -qp 10 {option} out.mp4")
    assert colour_tags("out.mp4") == PQ and colours("out.mp4") == [near(colours("in.mp4")[0], 3)]
    expected = {"display_primaries_x[0]": 13250, "display_primaries_y[2]": 16000, "white_point_y": 16450}
    expected |= {"max_display_mastering_luminance": 40_000_000, "min_display_mastering_luminance": 50}
    assert {element: syntax("out.mp4", element)[0] for element in expected} == expected
    assert b"\6\x90\4\x0f\xa0\x01\x90" in Path("out.mp4").read_bytes()  # The light levels


def test_tags_that_are_given_convert_nothing(ffmpeg):
    make_clip(frames=2, more="-vf setparams=range=tv")
    ffmpeg("-i in.y4m -c:v h264_warpenc plain.mp4")
    ffmpeg("-i in.y4m -c:v h264_warpenc -color_trc 16 -x264-params colorprim=bt2020:colormatrix=bt2020nc out.mp4")
    assert colour_tags("out.mp4") == PQ and pictures("out.mp4") == pictures("plain.mp4")


@pytest.mark.parametrize(("matrix", "levels"), [("bt709", "tv"), ("bt470bg", "pc"), ("bt709", "pc")])
def test_mpeg4_becomes_bt601_in_limited_range_unless_asked(ffmpeg, matrix, levels):
    make_green("in.mp4", matrix, levels)
    ffmpeg("-i in.mp4 -c:v mpeg4_warpenc -q:v 1 out.mkv")
    assert colour_tags("out.mkv")[2:] in (["smpte170m", "tv"], ["bt470bg", "tv"])
    assert colours("out.mkv") == [near(GREEN)] * 2
    ffmpeg("-i in.mp4 -c:v mpeg4_warpenc -q:v 1 -keep-color 1 kept.mkv")
    assert colour_tags("kept.mkv")[2:] == [matrix, levels] and colours("kept.mkv") == [near(GREEN)] * 2


def test_a_colour_that_changes_in_mid_stream_is_brought_to_the_first(ffmpeg):
    join("in.h264", make_green("a.h264", "bt709", "tv"), make_green("b.h264", "bt470bg", "tv"))
    ffmpeg("-i in.h264 -c:v h264_warpenc -qp 10 out.mp4")
    assert colour_tags("out.mp4")[2] == "bt709"
    assert colours("out.mp4") == [near(GREEN, 6)] * 4  # From 7.1 ffmpeg converts it first, and less exactly.


def test_untagged_video_after_hdr_is_not_tone_mapped(ffmpeg):
    make_hdr("hdr.hevc")
    reference("-f lavfi -i color=gray:size=64x64 -frames:v 1 -pix_fmt yuv420p10le -x265-params log-level=none sdr.hevc")
    join("in.hevc", "hdr.hevc", "sdr.hevc")
    ffmpeg("-i in.hevc -c:v h264_warpenc -qp 10 out.mp4")
    assert colours("out.mp4") == [near(BROWN), near((128, 128, 128))]


def test_each_picture_gets_its_own_icc_profile(ffmpeg):
    red_for_green = (SRGB[1], SRGB[0], SRGB[2])
    Path("in.mjpeg").write_bytes(b"".join(map(jpeg_with_profile, (red_for_green, SRGB, red_for_green))))
    ffmpeg("-i in.mjpeg -c:v h264_warpenc -qp 10 out.mp4")
    swapped = (BROWN[1], BROWN[0], BROWN[2])
    assert colours("out.mp4") == [near(swapped), near(BROWN), near(swapped)]


def test_an_icc_profile_of_another_kind_is_refused_by_name(ffmpeg):
    Path("in.mjpeg").write_bytes(jpeg_with_profile(()))
    assert 'ICC profile "Example"' in ffmpeg("-i in.mjpeg -c:v h264_warpenc out.mp4", fails=True)
    ffmpeg("-i in.mjpeg -c:v h264_warpenc -keep-color 1 out.mp4")
    assert colours("out.mp4") == [near(BROWN)]


def test_dolby_vision_is_refused_only_where_it_has_no_hdr10_underneath(ffmpeg):
    make_dolby_vision("in.hevc", profile=5)
    assert "Dolby Vision profile 5" in ffmpeg("-i in.hevc -c:v h264_warpenc out.mp4", fails=True)
    make_dolby_vision("in.hevc", profile=8)
    ffmpeg("-i in.hevc -c:v h264_warpenc -qp 10 out.mp4")
    assert colours("out.mp4") == [near(BROWN)]
    assert '"Dolby Vision Metadata" is left out' in ffmpeg("-i in.hevc -c:v h264_warpenc -keep-color 1 out.mp4")


@pytest.mark.parametrize("codec", ["h264", "mpeg4"])
@pytest.mark.parametrize("transfer", ["bt709", "smpte2084", "arib-std-b67"])
def test_ten_bits_give_the_pictures_of_the_program(ffmpeg, codec, transfer):
    tags = f"-color_primaries bt2020 -color_trc {transfer} -colorspace bt2020nc"
    make_clip("in.mp4", frames=2, more=f"-vf format=yuv420p10le,gblur -pix_fmt yuv420p10le {tags} -qp 5")
    ffmpeg(f"-i in.mp4 -c:v {codec}_warpenc out.mp4")
    subprocess.run(["warpenc", "in.mp4", "-o", "own.mp4", "--codec", codec], check=True, capture_output=True)
    assert pictures("out.mp4") == pictures("own.mp4") and colour_tags("out.mp4") == colour_tags("own.mp4")
