"""Files, sound, fragments, packets and settings."""

import io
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
    with pytest.raises(OSError, match="No space"):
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


def click_time(data):
    with av.open(io.BytesIO(data)) as container:
        frames = list(container.decode(audio=0))
    loudest = max(frames, key=lambda frame: frame.to_ndarray()[0].max())
    return loudest.time + loudest.to_ndarray()[0].argmax() / loudest.sample_rate, loudest.layout.nb_channels


@pytest.mark.parametrize(("rate", "shape"), [(48000, "N"), (44100, "CN"), (40000, "NC"), (16000, "int")])
def test_sound_stays_in_sync(place, rate, shape):
    mono = np.zeros(2 * rate, np.float32)
    mono[rate : rate + 20] = 0.9
    forms = {
        "N": mono,
        "CN": np.stack([mono, 0 * mono]),
        "NC": np.stack([mono, 0 * mono], 1),
        "int": (mono * 32767).astype(np.int16),
    }
    data = warpenc.encode(place(numbered(48)), fps=24, audio=place(forms[shape]), sample_rate=rate)
    assert click_time(data) == pytest.approx((1, forms[shape].ndim), abs=0.003)
    assert decode(data)[24].time == 1


def test_a_writer_takes_sound_late_and_goes_on_after_a_refusal():
    memory = io.BytesIO()
    with warpenc.Writer(memory, fps=24, sample_rate=8000, tune="zerolatency") as writer:
        for frame in numbered(30):
            writer.write(frame)
        with pytest.raises(ValueError, match="16x16"):
            writer.write(np.zeros((16, 16, 3)), audio=np.ones(8000))
        writer.write(numbered(34)[30:], audio=np.zeros(8000))
        writer.write_audio(np.r_[np.ones(4), np.zeros(4000)])
    assert numbers(memory.getvalue()) == list(range(34))
    assert click_time(memory.getvalue())[0] == pytest.approx(1, abs=0.003)
    with pytest.raises(ValueError, match="closed"):
        writer.write(numbered(2))


def test_fragments_come_as_they_complete():
    fragments, memory = [], io.BytesIO()
    with warpenc.Writer(memory, on_fragment=fragments.append, fps=5, tune="zerolatency", scenecut=0) as writer:
        writer.write(numbered(21))
        assert [fragment[4:8] for fragment in fragments] == [b"ftyp", b"moof", b"moof"]
        assert numbers(fragments[0] + fragments[2]) == list(range(10, 20))
    assert memory.getvalue() == b"".join(fragments) and numbers(memory.getvalue()) == list(range(21))


def test_an_error_in_the_callers_loop_leaves_no_file(tmp_path):
    with pytest.raises(KeyError), warpenc.Writer(tmp_path / "a.mp4", tune="zerolatency") as writer:
        writer.write(noise())
        raise KeyError
    assert not list(tmp_path.iterdir())


def test_many_clips_equal_single_ones(place, tmp_path):
    clips = [noise(5 + index, 32, 32 + 16 * index) for index in range(5)]
    assert warpenc.encode_many(map(place, clips), workers=3, crf=30) == [warpenc.encode(clip, crf=30) for clip in clips]
    paths = [tmp_path / "a.mp4", tmp_path / "b.mp4"]
    warpenc.encode_many(
        place(np.stack([numbered(5), numbered(10)[5:]])), paths, audio=[None, np.ones(800)], sample_rate=8000
    )
    assert [numbers(path.read_bytes()) for path in paths] == [list(range(5)), list(range(5, 10))]
    assert [b"mp4a" in path.read_bytes() for path in paths] == [False, True]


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
    assert typed - {"layout", "channels", "value-range"} == set(warpenc._native.setting_keys())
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
