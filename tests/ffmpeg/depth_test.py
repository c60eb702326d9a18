"""Ten bits, HDR's metadata and lossless video."""

import numpy as np
import pytest

from crafted import MASTERED, make_hdr
from edited import join
from exact import DISPLAY, HDR_FACTS, assert_grey, containers_hdr, every_level, make_raw, samples_of, streams_hdr
from media import colour_tags, make_clip, pictures, probe

ENCODE = "-i in.y4m -c:v h264_warpenc -preset superfast"
WARNING = "the stream has 8 bits"


def make_deep_clip():
    return make_raw("in.y4m", every_level(10, height=48), "yuv420p10le", more="-strict -1")


@pytest.mark.parametrize("option", ["-output-depth 10", "-profile:v high10", "-highbitdepth 1"])
def test_ten_bits_are_kept_when_asked_for(ffmpeg, option):
    make_deep_clip()
    assert WARNING not in ffmpeg(f"{ENCODE} {option} -qp 1 out.mp4")
    assert probe("out.mp4")["profile"] == "High 10"
    assert np.abs(samples_of("out.mp4", "yuv420p10le").astype(int) - every_level(10, height=48).ravel()).mean() < 0.5


def test_ten_bit_frames_become_eight_with_a_warning_unless_that_was_chosen(ffmpeg):
    make_clip(frames=1)
    assert WARNING in ffmpeg(f"{ENCODE} -pix_fmt yuv420p10le out.mp4") and probe("out.mp4")["pix_fmt"] == "yuv420p"
    assert WARNING not in ffmpeg(f"{ENCODE} -pix_fmt yuv420p10le -x264-params output_depth=8 out.mp4")


def test_hdr_keeps_its_metadata_on_keyframes_and_names_a_change(ffmpeg):
    first = make_hdr("a.hevc", x265=MASTERED)
    join("in.hevc", first, first, make_hdr("b.hevc", x265="max-cll=2,1"))
    log = ffmpeg("-i in.hevc -c:v h264_warpenc -output-depth 10 -g 2 out.mp4")
    assert "keeps the first frame's" in log and "tone-mapped" not in log
    assert colour_tags("out.mp4")[1] == "smpte2084" and streams_hdr("out.mp4") == [True, None, True]


def test_the_users_metadata_goes_into_the_stream_and_the_container(ffmpeg):
    make_hdr("in.hevc", x265="max-cll=2,1")
    keys = f"output-depth=10:mastering-display={DISPLAY}:cll=4000,400"
    ffmpeg(f"-i in.hevc -c:v h264_warpenc -x264-params {keys} out.mkv")
    assert containers_hdr("out.mkv") == HDR_FACTS and streams_hdr("out.mkv") == [True]


@pytest.mark.parametrize("option", ["-crf 0", "-qp 0", "-tune lossless -rc constqp", "-preset losslesshp -cq 20"])
def test_lossless_gives_the_frames_back_at_their_depth(ffmpeg, option):
    make_deep_clip()
    ffmpeg(f"{ENCODE} {option} out.mp4")
    assert pictures("out.mp4") == pictures("in.y4m")


@pytest.mark.parametrize(("pixel_format", "depth"), [("gray", 8), ("gray10le", 10)])
def test_every_level_of_grey_comes_back(ffmpeg, pixel_format, depth):
    make_raw("in.y4m", every_level(depth), pixel_format, more="-strict -1")
    ffmpeg(f"{ENCODE} -vf setparams=colorspace=bt709 -qp 0 -pix_fmt + out.mp4")
    assert_grey("out.mp4", every_level(depth), depth)


def test_lossless_is_never_a_quiet_loss(ffmpeg):
    make_clip(frames=1, more="-pix_fmt yuv444p")
    assert "4:4:4 or depth above 10 bits was lost" in ffmpeg(f"{ENCODE} -qp 0 out.mp4")
    ffmpeg(f"{ENCODE} -qp 0 -pix_fmt + out.mp4", fails=True)
    make_deep_clip()
    assert "set output-depth to 10" in ffmpeg(f"{ENCODE} -qp 0 -output-depth 8 out.mp4", fails=True)


@pytest.mark.parametrize("pixel_format", ["pal8", "rgb48le", "yuv444p12le"])
def test_colour_is_not_converted_to_one_of_the_grey_formats(ffmpeg, pixel_format):
    make_clip("in.nut", frames=1, more=f"-pix_fmt {pixel_format} -c:v rawvideo")
    ffmpeg("-i in.nut -c:v h264_warpenc out.mp4")
    assert np.ptp(samples_of("out.mp4", "yuv420p")[128 * 96 :]) > 100
