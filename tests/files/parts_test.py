"""Long files in parts, and several devices."""

import json
import shutil
import struct
from pathlib import Path

import pytest

from media import describe, keyframes, make_clip, pictures, probe, reference, syntax, times, video_bytes

SPLIT = "--split 30 --keyint 15 --scenecut 0"
needs_gpu = pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="needs a GPU")


def stats(warpenc, arguments):
    return json.loads(warpenc(f"{arguments} --stats-json -").stdout)


def make_movie(name, more="", size="64x48"):
    sound = "-f lavfi -i sine -shortest -c:a aac"
    reference(f"-f lavfi -i testsrc2=size={size}:rate=30000/1001 {sound} -frames:v 127 {more} {name}")
    return name


@pytest.mark.parametrize("source", ["in.mp4", "in.mkv"])
def test_parts_join_into_the_stream_that_one_encoder_makes(warpenc, source):
    make_movie(source, "-c:v libx264 -x264-params keyint=22:open-gop=1")
    assert stats(warpenc, f"{source} -o out.mp4 {SPLIT} --qp 25 --dump-yuv out.yuv")["parts"] == 4
    assert stats(warpenc, f"{source} -o whole.mp4 {SPLIT} --qp 25 --split off")["parts"] == 1
    assert pictures("out.mp4") == pictures("whole.mp4")
    assert keyframes("out.mp4") == list(range(0, 127, 15))
    assert [(each["pts"], each["dts"]) for each in probe("out.mp4")["packets"]] == [
        (each["pts"], each["dts"]) for each in probe("whole.mp4")["packets"]
    ]
    assert describe("out.mp4")["streams"][1] == describe("whole.mp4")["streams"][1]
    assert reference("-i out.mp4 -fps_mode passthrough -f rawvideo -").stdout == Path("out.yuv").read_bytes()


@pytest.mark.parametrize("x264", ["keyint=22", "keyint=22:open-gop=1", "keyint=22:bframes=0"])
@pytest.mark.parametrize("flags", [SPLIT, "--seek 2.5 --duration 1"])
def test_a_decoder_that_is_emptied_without_a_flush_gives_the_same_frames(warpenc, x264, flags):
    """As NVDEC's is, and one of a single thread. A cut without encoding starts with frames that are not shown."""
    make_movie("in.mp4", f"-c:v libx264 -x264-params {x264}")
    reference("-ss 0.3 -i in.mp4 -c copy cut.mp4")
    for source in ("in.mp4", "cut.mp4"):
        one, two = (warpenc(f"{source} -o - {flags} --no-nvdec --decode-threads {count}").stdout for count in (1, 2))
        assert one == two


def test_the_bytes_are_the_same_on_any_number_of_devices(warpenc):
    make_movie("in.mp4")
    files = {
        warpenc(f"in.mp4 -o - {SPLIT} --bitrate 60 --device {devices}").stdout for devices in ("cpu", "cpu,cpu,cpu")
    }
    assert len(files) == 1
    Path("out.mp4").write_bytes(files.pop())
    assert 8 * video_bytes("out.mp4") == pytest.approx(60_000 * 127 / 29.97, rel=0.1)


def test_variable_rate_with_a_long_pause_keeps_every_frame(warpenc):
    make_clip("in.mkv", frames=120, size="64x48", more="-vf setpts=N+N*N/200+100*gt(N\\,50) -fps_mode passthrough")
    assert stats(warpenc, f"in.mkv -o out.mp4 {SPLIT} --device cpu,cpu")["parts"] > 4
    assert times("out.mp4") == pytest.approx(times("in.mkv"), abs=1e-4)
    assert len(pictures("out.mp4")) == 120


def boxes(name):
    data, at, kinds = Path(name).read_bytes(), 0, []
    while at < len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        assert size >= 8
        kinds.append((kind.decode(), size))
        at += size
    return kinds


@pytest.mark.parametrize(("sound_seconds", "is_moved"), [(4, False), (90, True)])
def test_a_large_mp4_has_room_for_its_index_and_is_moved_only_if_that_is_too_small(warpenc, sound_seconds, is_moved):
    sources = f"-f lavfi -i testsrc2=size=64x48:rate=30:d=4 -f lavfi -i sine=d={sound_seconds}:r=16000"
    reference(f"{sources} -metadata comment={'long' * 999} in.mp4")
    warpenc(f"in.mp4 -o out.mp4 {SPLIT} --bitrate 30000k")
    warpenc(f"in.mp4 -o small.mp4 {SPLIT}")
    assert [kind for kind, _ in boxes("small.mp4")] == ["ftyp", "moov", "free", "mdat"]
    assert [kind for kind, _ in boxes("out.mp4")] == ["ftyp", "moov", "free", "free", "mdat"]
    index, padding = (size for _, size in boxes("out.mp4")[1:3])
    room = padding if is_moved else index + padding
    assert room == pytest.approx(10 * 1024 + 2 * 4 * 999 + 1.02 * (120 * 45 + 62.5 * 42), abs=800)
    assert len(pictures("out.mp4")) == 120
    assert len({reference(f"-i {name} -vn -c copy -f md5 -").stdout for name in ("in.mp4", "out.mp4")}) == 1


def test_adjacent_idr_pictures_differ_across_a_cut(warpenc):
    make_movie("in.mp4")
    warpenc("in.mp4 -o out.mp4 --split 30 --keyint 1 --seek 0.1")
    numbers = syntax("out.mp4", "idr_pic_id")
    assert len(numbers) == 124 and all(map(int.__ne__, numbers, numbers[1:]))


@pytest.mark.parametrize(
    "flags", ["--vbv-maxrate 99 --vbv-bufsize 99", "--pass 1", "--intra-refresh", "--keyint infinite"]
)
def test_settings_that_span_the_stream_prevent_parts(warpenc, flags):
    make_movie("in.mp4")
    assert stats(warpenc, f"in.mp4 -o out.mp4 {SPLIT} {flags}")["parts"] == 1


def test_a_missing_device_fails_the_file(warpenc):
    make_movie("in.mp4")
    warpenc(f"in.mp4 -o out.mp4 {SPLIT} --device cuda:98,99", status=1)
    assert [path.name for path in Path().iterdir()] == ["in.mp4"]


@needs_gpu
@pytest.mark.parametrize("flags", ["", "--scale 320x-2 --crop 600:340:4:6 --denoise", "--seek 1.1 --duration 2"])
def test_nvdec_on_one_gpu_named_twice_gives_the_bytes_of_the_cpu(warpenc, flags):
    make_clip(frames=127, size="640x360")
    warpenc("in.y4m -o in.mp4 --keyint 40")
    assert stats(warpenc, f"in.mp4 -o gpu.mp4 {SPLIT} {flags} --device cuda:0,0")["decoded_on_gpu"]
    warpenc(f"in.mp4 -o cpu.mp4 {SPLIT} {flags} --device cpu")
    assert Path("gpu.mp4").read_bytes() == Path("cpu.mp4").read_bytes()


@needs_gpu
@pytest.mark.parametrize("flags", ["", "--output-depth 10", "--qp 0"])
def test_nvdec_with_ten_bit_hdr_gives_the_bytes_of_the_cpu(warpenc, flags):
    make_clip("in.mp4", frames=5, size="640x360", more="-pix_fmt yuv420p10le -color_trc smpte2084 -c:v libx265")
    assert stats(warpenc, f"in.mp4 -o gpu.mp4 {flags} --device cuda")["decoded_on_gpu"]
    warpenc(f"in.mp4 -o cpu.mp4 {flags} --device cpu")
    assert Path("gpu.mp4").read_bytes() == Path("cpu.mp4").read_bytes()


@needs_gpu
def test_a_stream_that_is_cropped_on_the_left_gives_the_bytes_of_the_cpu(warpenc):
    make_clip(frames=5, size="640x360")
    warpenc("in.y4m -o whole.mp4")
    reference("-i whole.mp4 -c copy -bsf:v h264_metadata=crop_left=4:crop_top=6 in.h264")
    assert warpenc("in.h264 -o - --device cuda").stdout == warpenc("in.h264 -o - --device cpu").stdout
