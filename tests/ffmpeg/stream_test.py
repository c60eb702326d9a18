"""Headers, timestamps and side data pass through."""

import re
from fractions import Fraction
from pathlib import Path

import pytest

from manual import commands
from media import flash_and_click, keyframes, make_clip, pictures, probe, psnr, reference, syntax, times, video_bytes

ENCODE = "-i in.y4m -c:v h264_warpenc"


@pytest.mark.parametrize("output", ["out.mkv", "out.flv", "-movflags frag_keyframe+empty_moov out.mp4", "out.ts"])
def test_containers_play(ffmpeg, output):
    make_clip(frames=10)
    ffmpeg(f"{ENCODE} {output}")
    assert len(pictures(output.split()[-1])) == 10


def test_a_fine_time_base_is_not_the_rate(ffmpeg):
    make_clip(frames=2, size="1920x1080")
    ffmpeg(f"{ENCODE} -fps_mode passthrough -enc_time_base 1/90000 -b:v 4M -preset ultrafast out.mp4")
    assert probe("out.mp4")["level"] == 40
    make_clip(frames=240, more="-vf noise=alls=12:allf=t")
    ffmpeg(f"{ENCODE} -fps_mode passthrough -enc_time_base 1/90000 -b:v 200k -preset veryfast out.mp4")
    assert 8 * video_bytes("out.mp4") == pytest.approx(10 * 200_000, rel=0.05)


@pytest.mark.parametrize("rate", ["24000/1001", "105611/500", "1/2"])
def test_fractional_rates_stay_exact(ffmpeg, rate):
    make_clip(frames=48, size="32x32", rate=rate)
    ffmpeg(f"{ENCODE} out.mp4")
    assert Fraction(probe("out.mp4")["avg_frame_rate"]) == Fraction(rate)
    assert Fraction(syntax("out.mp4", "time_scale")[0], 2 * syntax("out.mp4", "num_units_in_tick")[0]) == Fraction(rate)


def test_flash_and_click_agree(ffmpeg):
    make_clip(frames=48, more="-vf drawbox=color=white:thickness=fill:enable='eq(n,24)'")
    reference("-f lavfi -i aevalsrc='between(t,1,1.002)':s=48000:d=2 -c:a aac click.m4a")
    ffmpeg("-i in.y4m -i click.m4a -c:v h264_warpenc -c:a copy out.mp4")
    assert float(probe("out.mp4")["start_time"]) == 0
    assert flash_and_click("out.mp4") == pytest.approx((1, 1), abs=0.01)


def test_variable_timestamps_are_kept(ffmpeg):
    make_clip("in.nut", more="-vf setpts=N+N*N/8 -fps_mode passthrough -c:v rawvideo")
    ffmpeg("-i in.nut -c:v h264_warpenc -fps_mode passthrough out.mp4")
    assert times("out.mp4") == pytest.approx(times("in.nut"), abs=1e-4)


def test_colour_and_aspect_reach_the_stream(ffmpeg):
    make_clip(frames=2)
    tags = "setparams=range=pc:color_primaries=bt2020:color_trc=bt2020-10:colorspace=bt2020nc,setsar=64/45"
    ffmpeg(f"{ENCODE} -vf {tags} out.h264")
    expected = {
        "video_full_range_flag": 1,
        "colour_primaries": 9,
        "transfer_characteristics": 14,
        "matrix_coefficients": 9,
        "sar_width": 64,
    }
    assert {element: syntax("out.h264", element)[0] for element in expected} == expected


def test_captions_stay_with_their_frames(ffmpeg):
    make_clip(frames=12)
    ffmpeg(f"{ENCODE} -bf 0 -aud 1 plain.h264")

    def caption(frame):
        return b"\0\0\1\6\4\x0e\xb5\0\x31GA94\3\x41\xff\xfc\x80" + bytes([0xC1 + frame]) + b"\xff\x80"

    first, *slices = re.split(b"(?=\0\0\1[\x01\x21\x41\x61\x25\x45\x65])", Path("plain.h264").read_bytes())
    Path("in.h264").write_bytes(first + b"".join(caption(frame) + data for frame, data in enumerate(slices)))
    ffmpeg("-i in.h264 -c:v h264_warpenc -b_strategy 0 out.mp4")
    data = Path("out.mp4").read_bytes()
    packets = sorted(probe("out.mp4")["packets"], key=lambda packet: packet["pts"])
    assert len(packets) == 12 and probe("out.mp4")["has_b_frames"] > 0
    for frame, packet in enumerate(packets):
        assert caption(frame)[3:] in data[int(packet["pos"]) :][: int(packet["size"])]
    ffmpeg("-i in.h264 -c:v h264_warpenc -a53cc 0 out.mp4")
    assert b"GA94" not in Path("out.mp4").read_bytes()


def test_a_region_of_interest_gets_more_bits(ffmpeg):
    make_clip(frames=6, more="-vf noise=alls=12:allf=t")
    ffmpeg(f"{ENCODE} -crf 30 plain.mp4")
    ffmpeg(f"{ENCODE} -crf 30 -vf addroi=0:0:64:96:-0.4 out.mp4")
    left, right = (
        psnr("out.mp4", "in.y4m", crop) - psnr("plain.mp4", "in.y4m", crop)
        for crop in ("crop=64:96:0:0", "crop=48:96:80:0")
    )
    assert left > 3 and abs(right) < 1


def test_statistics_reach_ffmpeg(ffmpeg):
    make_clip(frames=6)
    ffmpeg(f"{ENCODE} -qp 30 -bf 0 -flags +psnr -vstats_file stats.txt out.mp4")
    lines = Path("stats.txt").read_text().splitlines()
    assert [line.split()[-1] for line in lines] == list("IPPPPP")
    assert re.search(r"q= *30\.0", lines[-1])
    last = float(re.search(r"PSNR= *([\d.]+)", lines[-1])[1])
    assert last == pytest.approx(psnr("out.mp4", "in.y4m", "trim=start_frame=5"), abs=0.02)


def test_each_hls_segment_plays_alone(ffmpeg):
    make_clip(frames=72)
    ffmpeg(f"{ENCODE} -maxrate 300k -bufsize 300k -force_key_frames expr:gte(t,n_forced) -hls_time 1 out.m3u8")
    for segment in ("out0.ts", "out1.ts", "out2.ts"):
        assert len(pictures(segment)) == 24 and keyframes(segment) == [0]


@pytest.mark.parametrize("command", [line for line in commands("ffmpeg") if "cuda" not in line])
def test_the_manuals_examples(ffmpeg, command):
    make_clip(re.search(r"-i (\S+)", command)[1], frames=5)
    ffmpeg(command.split(maxsplit=1)[1])
    assert len(pictures(command.split()[-1])) == 5
