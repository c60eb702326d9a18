"""The options of libx264 and of NVENC keep their meaning."""

import itertools
import re
import subprocess
from pathlib import Path

import pytest

from media import keyframes, make_clip, pictures, probe, psnr, reference, syntax, video_bytes

ENCODE = "-i in.y4m -c:v h264_warpenc"


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ("", ""),  # Not libavcodec's generic 200 kb/s and 12 frames.
        (
            "-preset veryfast -tune film -crf 18.5 -g 10 -keyint_min 2",
            "--preset veryfast --tune film --crf 18.5 --keyint 10 --min-keyint 2",
        ),
        ("-qp 30 -bf 2 -refs 3 -sc_threshold 0 -threads 1", "--qp 30 --bframes 2 --ref 3 --scenecut 0"),
        ("-b:v 90k -maxrate 120k -bufsize 100k -qmin 9", "--bitrate 90 --vbv-maxrate 120 --vbv-bufsize 100 --qpmin 9"),
        ("-profile:v baseline -level 3.1 -slices 2", "--profile baseline --level 3.1 --slices 2"),
        ("-slice-max-size 200", "--slice-max-size 200"),
        ("-max_slice_size 200", "--slice-max-size 200"),
        (
            "-b:v 90k -maxrate 90k -bufsize 90k -nal-hrd 2",
            "--bitrate 90 --vbv-maxrate 90 --vbv-bufsize 90 --nal-hrd cbr",
        ),
        ("-x264-params slice_max_size=200", "--slice-max-size 200"),
        ("-crf 30 -x264-params crf=20:keyint=8:no-cabac=1", "--crf 20 --keyint 8 --cabac=off"),
        ("-x264opts bframes=1:no-scenecut:deblock=-2,-1", "--bframes 1 --scenecut 0 --deblock=-2:-1"),
        ("-coder cavlc -weightp none -aq-mode none -8x8dct 0", "--cabac=off --weightp 0 --aq-strength 0 --8x8dct=off"),
        (
            "-preset p3 -tune hq -rc vbr -cq 28 -b:v 0 -spatial-aq 1 -aq-strength 12",
            "--preset veryfast --crf 28 --aq-strength 1.5",
        ),
        (
            "-preset p1 -tune ull -rc cbr -b:v 100k",
            "--preset superfast --tune zerolatency --bitrate 100 --vbv-bufsize 200",
        ),
        ("-psy-rd 2:0.5", "--psy-rd 2:0.5"),
        (
            "-preset p7 -b_ref_mode disabled -qp_cb_offset 3 -gpu any",
            "--preset veryslow --b-pyramid none --chroma-qp-offset 3",
        ),
        ("-preset p4 -b_ref_mode middle -temporal-aq 1 -forced-idr 1", ""),
        ("-preset p2 -zerolatency 1 -spatial_aq 0", "--preset superfast --tune zerolatency --aq-strength 0"),
        ("-preset p5 -tune ll -single-slice-intra-refresh 1", "--preset slow --tune zerolatency --intra-refresh"),
        ("-psy 0", "--psy-rd 0"),
        ("-rc constqp -qp 26 -no-scenecut 1 -pix_fmt nv12", "--qp 26 --scenecut 0"),
    ],
)
def test_gives_the_pictures_of_the_program(ffmpeg, options, flags):
    # FFmpeg 8.1 gives a range to a clip that has none. The tag lengthens the headers, which rate control counts.
    make_clip(more="-color_range tv")
    ffmpeg(f"{ENCODE} {options} out.mp4")
    subprocess.run(["warpenc", "in.y4m", "-o", "own.mp4", *flags.split()], check=True, capture_output=True)
    assert len(pictures("out.mp4")) == 24
    assert pictures("out.mp4") == pictures("own.mp4")


@pytest.mark.parametrize(
    ("option", "steps"), [("-crf", (10, 18, 28, 38)), ("-cq", (10, 18, 28, 38)), ("-qscale:v", (2, 8))]
)
def test_size_and_psnr_fall_at_each_step(ffmpeg, option, steps):
    make_clip(frames=8)
    points = []
    for step in steps:
        ffmpeg(f"{ENCODE} {option} {step} out.mp4")
        points.append((video_bytes("out.mp4"), psnr("out.mp4", "in.y4m")))
    for better, worse in itertools.pairwise(points):
        assert better[0] > worse[0] and better[1] > worse[1]


@pytest.mark.parametrize("peer", ["libx264", "h264_nvenc"])
def test_it_knows_every_option_of_its_peers(request, ffmpeg, peer):
    def options(help_text):
        return set(re.findall(r"^  -(\S+)", help_text.decode(), re.M))

    theirs = options(reference(f"-h encoder={peer}").stdout)
    if not theirs:
        pytest.skip(f"the system's ffmpeg has no {peer}")
    ours = options(subprocess.check_output([request.node.callspec.params["ffmpeg"], "-h", "encoder=h264_warpenc"]))
    assert theirs - ours <= {"passlogfile", "qmin", "qmax"}  # These are ffmpeg's own too.


def test_generic_options_without_a_counterpart_are_named(ffmpeg):
    # Some have libavcodec's default, which must not pass for an option that was not given.
    values = {"qcomp": 0.5, "qblur": 0.5, "qdiff": 4, "i_qfactor": 0.71, "i_qoffset": 0, "b_qfactor": 1.3}
    values |= {"b_qoffset": 1, "minrate": "1M", "subq": 8, "me_range": 16, "cmp": "chroma", "trellis": 0}
    values |= {"thread_type": "slice"}
    make_clip(frames=2)
    assert "counterpart" not in ffmpeg(f"{ENCODE} plain.mp4")
    options = " ".join(f"-{name} {value}" for name, value in values.items())
    log = ffmpeg(f"-v warning {ENCODE} {options} -flags -cgop+ilme out.mp4")
    assert set(re.findall(r"(\w[\w-]*) has no counterpart", log)) == {*values, "open-gop", "interlaced"}
    assert pictures("out.mp4") == pictures("plain.mp4")


def test_maxrate_alone_takes_effect(ffmpeg):
    make_clip(frames=48)
    assert "vbv-bufsize" in ffmpeg(f"{ENCODE} -crf 10 -maxrate 40k out.mp4")
    assert 8 * video_bytes("out.mp4") <= 3 * 40_000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-x264-params keyinnt=5", 'unknown setting "keyinnt"'),
        ("-x264opts keyinnt", 'unknown setting "keyinnt"'),
        ("-crf 0 -profile:v high", "lossless"),
        ("-output-depth 12", 'output-depth "12"'),
        ("-preset quick", '"quick"'),
        ("-s 65x49", "65x49"),
        ("-s 853x480", "853x480"),
    ],
)
def test_refuses_by_name(ffmpeg, options, message):
    make_clip(frames=2)
    log = ffmpeg(f"{ENCODE} {options} out.mp4", fails=True)
    assert message in log, log


def test_refuses_a_gpu_that_is_not_there(ffmpeg):
    make_clip(frames=2)
    has_cuda = b"no CUDA backend" not in subprocess.check_output(["warpenc", "doctor"])
    log = ffmpeg(f"{ENCODE} -gpu 99 out.mp4", fails=True)
    assert re.search("CUDA device|NVIDIA driver" if has_cuda else "no CUDA backend", log), log


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-x264-params subme=9", "subme has no counterpart"),
        ("-multipass fullres", "-multipass has no counterpart"),
        ("-avcintra-class 100", "-avcintra-class has no counterpart"),
        ("-b:v 1M -crf 20", "bitrate 1000 is ignored"),
        ("-qp 20 -crf 20", "qp 20 is ignored"),
        ("-tune zerolatency -bf 2", "overrides zerolatency"),
        ("-s 1280x720 -level 3.0 -preset ultrafast", "level 3"),
    ],
)
def test_warns_and_goes_on(ffmpeg, options, message):
    make_clip(frames=2)
    assert message in ffmpeg(f"-v warning {ENCODE} {options} out.mp4")
    assert len(pictures("out.mp4")) == 2


def test_falls_back_to_the_cpu_unless_told_not_to(ffmpeg, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.delenv("WARPENC_DEVICE", raising=False)
    make_clip(frames=2)
    assert "encoding on the CPU" in ffmpeg(f"{ENCODE} out.mp4")
    ffmpeg(f"{ENCODE} -device cuda out.mp4", fails=True)


def test_two_passes_go_through_ffmpegs_log(ffmpeg):
    make_clip(frames=120, more="-vf noise=alls=12:allf=t")
    ffmpeg(f"{ENCODE} -b:v 150k -pass 1 -passlogfile log -f null -")
    assert [path.name for path in Path().iterdir() if path.suffix != ".y4m"] == ["log-0.log"]
    ffmpeg(f"{ENCODE} -b:v 150k -pass 2 -passlogfile log out.mp4")
    assert 8 * video_bytes("out.mp4") == pytest.approx(5 * 150_000, rel=0.02)

    Path("log-0.log").write_text(Path("log-0.log").read_text()[:500])
    assert "log is cut off" in ffmpeg(f"{ENCODE} -b:v 150k -pass 2 -passlogfile log out.mp4", fails=True)


def test_forced_keyframes_are_idr_pictures(ffmpeg):
    make_clip(frames=120, rate="30", more="-vf negate=enable='gte(n,50)'")
    ffmpeg(f"{ENCODE} -sc_threshold 0 -forced-idr 1 -force_key_frames expr:eq(n,30)+eq(n,31)+eq(n,90) out.mp4")
    assert keyframes("out.mp4") == [0, 30, 31, 90]
    assert probe("out.mp4")["has_b_frames"] > 0
    numbers = syntax("out.mp4", "idr_pic_id")
    assert len(numbers) == 4 and numbers[1] != numbers[2]
