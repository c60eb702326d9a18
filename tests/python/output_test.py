"""Files, sound, fragments, packets and settings."""

import io
import math
import struct
from fractions import Fraction
from types import SimpleNamespace

import av
import numpy as np
import pytest

import warpenc
from decoded import decode, noise, numbered, numbers


def test_every_kind_of_output_gets_the_same_file(tmp_path):
    video = numbered(20)
    data = warpenc.encode(video)
    assert numbers(data) == list(range(20)) and data.index(b"moov") < data.index(b"mdat")
    path, memory, parts = tmp_path / "pipe:é %d.mp4", io.BytesIO(), []
    for output in (path, memory, SimpleNamespace(write=lambda part: parts.append(part[:100]) or len(parts[-1]))):
        assert warpenc.encode(video, output) is None
    assert path.read_bytes() == memory.getvalue() == b"".join(parts) == data
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "format_name"), [("a.MKV", "matroska"), ("a.mov", "mov"), ("a.ts", "mpegts"), ("a.h264", "h264")]
)
def test_the_extension_picks_the_container(tmp_path, name, format_name):
    warpenc.encode(numbered(30), str(tmp_path / name))
    with av.open(tmp_path / name) as container:
        assert format_name in container.format.name
    assert numbers((tmp_path / name).read_bytes()) == list(range(30))


def test_a_failed_write_is_an_error(tmp_path):
    with pytest.raises(FileNotFoundError, match="missing/a"):
        warpenc.encode(noise(), tmp_path / "missing/a.mp4")
    with pytest.raises(OSError, match=r"No space.*/dev/full"):
        warpenc.encode(noise(), "/dev/full")
    with pytest.raises(ValueError, match="gif"):
        warpenc.encode(noise(), tmp_path / "a.gif")


@pytest.mark.parametrize(
    ("fps", "expected"), [(24000 / 1001, "24000/1001"), (29.97, "2997/100"), ("105611/500", "105611/500"), (0.5, "1/2")]
)
def test_the_rate_is_exact(fps, expected):
    with av.open(io.BytesIO(warpenc.encode(numbered(48), fps=fps))) as container:
        stream = container.streams.video[0]
        assert (stream.average_rate, stream.start_time, stream.frames) == (Fraction(expected), 0, 48)


@pytest.mark.parametrize("container", ["mp4", "mov"])
@pytest.mark.parametrize("fps", ["30", "30000/1001", "2997/100", "25/2"])
@pytest.mark.parametrize("rate", [None, 48000, 44100, 40000])
def test_a_clip_lasts_exactly_its_frames(container, fps, rate):
    seconds = 7 / Fraction(fps)
    audio = rate and np.zeros(math.ceil(seconds * rate))
    data = warpenc.encode(numbered(7), fps=fps, container=container, audio=audio, sample_rate=rate, preset="ultrafast")
    assert Fraction(*struct.unpack_from(">II", data, data.index(b"mvhd") + 16)[::-1]) == seconds
    with av.open(io.BytesIO(data)) as opened:
        assert (opened.start_time, opened.duration) == (0, round(seconds * 1_000_000))


def test_frames_that_are_no_whole_number_of_ticks_do_not_drift():
    with warpenc.Encoder(fps=30, timebase="1/1000", preset="ultrafast") as encoder:
        packets = encoder.encode(numbered(20)) + encoder.encode(numbered(11)) + encoder.flush()
    assert sorted(packet.pts for packet in packets) == [round(index * 1000 / 30) for index in range(31)]


@pytest.mark.parametrize("codec", ["h264", "mpeg4"])
def test_matroska_states_its_rate_and_length(codec):
    data = warpenc.encode(numbered(25), fps=12, codec=codec, container="mkv", audio=np.zeros(16667), sample_rate=8000)
    with av.open(io.BytesIO(data)) as opened:
        assert (opened.streams.video[0].average_rate, opened.duration) == (12, 2_083_333)


@pytest.mark.parametrize("fps", [30, 0.5])
def test_the_clock_of_a_transport_stream_runs_a_frame_behind_its_pictures(fps):
    data = warpenc.encode(numbered(9), fps=fps, container="ts")
    with av.open(io.BytesIO(data)) as opened:
        pictures = [(packet.pos, packet.dts) for packet in opened.demux(video=0) if packet.size]
    with_clock = [(at, dts) for at, dts in pictures if data[at + 3] & 0x20 and data[at + 4] and data[at + 5] & 0x10]
    assert min(dts - (int.from_bytes(data[at + 6 : at + 11], "big") >> 7) for at, dts in with_clock) > 90000 / fps


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link.mp4").symlink_to("new.mp4")
    warpenc.encode(numbered(5), tmp_path / "link.mp4")
    assert (tmp_path / "link.mp4").is_symlink() and numbers((tmp_path / "new.mp4").read_bytes()) == list(range(5))


def test_a_loop_of_links_is_an_error_and_stays(tmp_path):
    (tmp_path / "loop.mp4").symlink_to("loop.mp4")
    with pytest.raises(OSError, match="symbolic links"):
        warpenc.encode(numbered(5), tmp_path / "loop.mp4")
    assert (tmp_path / "loop.mp4").is_symlink()


def test_an_error_in_the_callers_loop_leaves_no_file(tmp_path):
    with pytest.raises(KeyError), warpenc.Writer(tmp_path / "a.mp4", tune="zerolatency") as writer:
        writer.write(noise())
        raise KeyError
    assert not list(tmp_path.iterdir())


def test_the_memory_that_an_encoder_reports_grows_with_its_first_frames():
    with warpenc.Encoder() as encoder:
        encoder.encode(noise(2))
        early = encoder.info.device_bytes
        encoder.encode(noise(40))
        encoder.flush()
        assert encoder.info.device_bytes > 2 * early


def test_an_encoder_gives_packets_with_the_callers_times():
    with warpenc.Encoder(tune="zerolatency", timebase="1/1000", crf=10, psnr=True, recon=True) as encoder:
        frames = noise(3)
        (first,) = encoder.encode(frames[0], pts=500)
        encoder.reconfigure(crf=40)
        (second,) = encoder.encode(frames[1], duration=7)
        (third,) = encoder.encode(frames[2], keyframe=True)
        assert first.data.startswith(encoder.info.headers) and encoder.flush() == []
    assert [(each.pts, each.keyframe) for each in (first, second, third)] == [(500, True), (540, False), (547, True)]
    assert second.qp > first.qp + 20 and second.squared_error[0] > first.squared_error[0]
    assert decode(first.data)[0].to_ndarray().tobytes() == first.reconstruction


def test_every_setting_is_a_typed_keyword():
    typed = {name.strip("_").replace("_", "-").replace("dct8x8", "8x8dct") for name in warpenc.Options.__annotations__}
    own = {"layout", "channels", "value-range", "g", "pix-fmt"}
    assert typed - own == set(warpenc._native.setting_keys()) - {"overlap"}
    options = {"crop": (32, 16, 4, 4), "scale": True, "width": 64, "height": 32, "dct8x8": False, "deblock": (-1, -1)}
    frame = decode(
        warpenc.encode(noise(), crf=np.float32(20.5), denoise=True, level=4.1, sar=Fraction(4, 3), **options)
    )[0]
    assert (frame.width, frame.height) == (64, 32)


@pytest.mark.parametrize("container", ["mp4", "mkv", "avi", "m4v"])
def test_mpeg4_goes_into_its_containers(container):
    sound = {} if container == "m4v" else {"audio": np.zeros(8000, np.float32), "sample_rate": 8000}
    data = warpenc.encode(numbered(30), fps=30, codec="mpeg4", qp=1, qpel=True, container=container, **sound)
    assert numbers(data) == list(range(30))
    with av.open(io.BytesIO(data)) as opened:
        assert opened.streams.video[0].codec_context.name == "mpeg4"
        assert len(opened.streams.audio) == bool(sound)
        assert container != "avi" or opened.streams.video[0].codec_context.codec_tag == "XVID"


def test_mpeg4_refuses_what_is_h264s():
    with pytest.raises(ValueError, match="cannot hold the codec mpeg4"):
        warpenc.encode(numbered(5), codec="mpeg4", container="h264")
    with pytest.raises(ValueError, match="belongs to the codec h264"):
        warpenc.encode(numbered(5), codec="mpeg4", cabac=False)


@pytest.mark.parametrize("container", ["mp4", "mkv", "ts", "avi", "h264"])
def test_a_file_declares_the_level_that_it_needs(container):
    video = np.random.default_rng(1).integers(0, 255, (30, 48, 64, 3), "u1")
    with pytest.warns(warpenc.WarpencWarning, match="needs level 1.3, which it now declares"):
        data = warpenc.encode(video, container=container, layout="THWC", level=1, qp=10, preset="veryfast")
    with av.open(io.BytesIO(data)) as file:
        assert len(list(file.decode(video=0))) == 30
        assert file.streams.video[0].codec_context.level == 13
    assert b"\x64\x00\x0a" not in data[:2000]


@pytest.mark.parametrize(
    ("brought", "own"),
    [
        ({"bitrate": "0.25M", "vbv_bufsize": "500K"}, {"bitrate": 250, "vbv_bufsize": 500}),
        ({"g": 2, "pix_fmt": "yuv420p"}, {"keyint": 2}),
        ({"pix_fmt": "yuvj420p"}, {"range": "full"}),
    ],
)
def test_ffmpegs_spellings_mean_the_same(brought, own):
    assert warpenc.encode(noise(), **brought) == warpenc.encode(noise(), **own) != warpenc.encode(noise())


@pytest.mark.parametrize("container", ["mp4", "mov", "mkv"])
@pytest.mark.parametrize("tags", [{"title": "é=;\n%s"}, {"title": "x" * 70_000, "prompt": '{"猫": 1}', "seed": 7}])
def test_metadata_is_stored_as_it_was_given(container, tags):
    memory = io.BytesIO()
    warpenc.encode(numbered(7), memory, fps=30, container=container, metadata=tags)
    with av.open(io.BytesIO(memory.getvalue())) as opened:
        stored = {key.lower(): value for key, value in opened.metadata.items()}
        assert {key: stored[key] for key in tags} == {key: str(value) for key, value in tags.items()}
        assert opened.duration == 233_333


def test_metadata_that_has_no_place_is_named():
    with pytest.warns(warpenc.WarpencWarning, match="left out of the TS file: prompt"):
        warpenc.encode(numbered(5), container="ts", metadata={"prompt": "a cat"})
