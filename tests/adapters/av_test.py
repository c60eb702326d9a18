"""The same PyAV program, with libx264's stream and with ours."""

from fractions import Fraction
from functools import partial
from pathlib import Path

import av
import numpy as np
import pytest

import warpenc
import warpenc.av
from likeness import assert_alike, distance, facts, keyframes, rgb, scene

FRAMES = scene()


def av_frames(frames=FRAMES):
    return [av.VideoFrame.from_ndarray(frame, format="rgb24") for frame in frames]


def mux_all(container, stream, frames):
    for frame in [*frames, None]:
        container.mux(stream.encode(frame))


def both(program, extension="mp4", **opening):
    names = f"ours.{extension}", f"theirs.{extension}"
    for name in names:
        with av.open(name, "w", **opening) as container:
            program(container, partial(warpenc.av.add_stream, container) if name == names[0] else container.add_stream)
    assert_alike(*names)
    return names


def with_sound(container, add_stream, is_sound_first=False):
    stream = add_stream("libx264", rate=24)
    stream.width, stream.height, stream.pix_fmt = 64, 48, "yuv420p"
    stream.options = {"crf": "18"}
    audio = container.add_stream("aac", rate=48000, layout="mono")
    sound = av.AudioFrame.from_ndarray(np.sin(np.arange(24000, dtype=np.float32) / 9)[None] / 2, "fltp", "mono")
    sound.sample_rate, sound.pts = 48000, 0
    for each, frames in [(stream, av_frames()), (audio, [sound])][:: -1 if is_sound_first else 1]:
        mux_all(container, each, frames)


@pytest.mark.parametrize(
    ("extension", "is_sound_first"),
    [("mp4", False), ("mp4", True), ("mkv", False), ("flv", False), ("ts", False), ("ts", True), ("mov", True)],
)
def test_beside_the_users_sound(extension, is_sound_first):
    sounds = []
    for name in both(partial(with_sound, is_sound_first=is_sound_first), extension):
        with av.open(name) as container:
            sounds.append(np.concatenate([frame.to_ndarray() for frame in container.decode(audio=0)], 1))
            start = [float(each.start_time * each.time_base) for each in container.streams]
        assert start[0] == pytest.approx(start[1], abs=0.03)
    assert np.array_equal(*sounds)


def test_a_fragmented_mp4_needs_a_frame_before_its_sound():
    options = {"movflags": "frag_keyframe+empty_moov"}
    both(with_sound, options=options)
    with av.open("a.mp4", "w", options=options) as container, pytest.raises(ValueError, match="before you mux"):
        with_sound(container, partial(warpenc.av.add_stream, container), is_sound_first=True)


def test_times_keyframes_and_attributes():
    def program(container, add_stream):
        stream = add_stream("h264", Fraction(30000, 1001), width=32, height=24, bit_rate=400_000)
        stream.codec_context.time_base = Fraction(1, 1000)
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)
        stream.max_b_frames, stream.thread_type, stream.profile = 0, "AUTO", "Main"
        assert getattr(stream, "cctx", stream.codec_context).width == 32
        stream.metadata["language"] = "fra"
        frames = av_frames()
        for index, frame in enumerate(frames):
            frame.pts, frame.time_base = 900 * index**2, Fraction(1, 90000)
        frames[5].pict_type = av.video.frame.PictureType.I
        stream.options["sc_threshold"] = "0"
        mux_all(container, stream, frames)

    ours, _ = both(program)
    stream = av.open(ours).streams[0]
    assert (stream.profile, stream.language, stream.sample_aspect_ratio) == ("Main", "fra", Fraction(4, 3))
    assert keyframes(ours) == [0, 5] and facts(ours)["times"][-1] == 1210


def test_mpeg4():
    both(lambda container, add: mux_all(container, add("mpeg4", 24, width=64, height=48, bit_rate=10**6), av_frames()))


def test_decoded_frames_keep_their_colour():
    warpenc.encode(FRAMES, "in.mp4", fps=24, crf=10)
    with av.open("in.mp4") as source, av.open("out.mp4", "w") as container:
        mux_all(container, warpenc.av.add_stream(container, rate=24), source.decode(video=0))
    assert_alike("out.mp4", "in.mp4")


def test_episodes_are_written_joined_and_sought_as_lerobot_does():
    fps, episodes = 30, np.split(scene(24), [11])
    for number, episode in enumerate(episodes):
        with av.open(f"{number}.mp4", "w", options={"movflags": "faststart"}) as container:
            stream = warpenc.av.add_stream(
                container, "h264", fps, options={"g": "2", "crf": "30", "tune": "fastdecode"}
            )
            stream.pix_fmt, stream.width, stream.height, stream.time_base = "yuv420p", 64, 48, Fraction(1, fps)
            frames = av_frames(episode)
            for index, frame in enumerate(frames):
                frame.pts, frame.time_base = index, Fraction(1, fps)
            mux_all(container, stream, frames)
    assert keyframes("0.mp4") == list(range(0, 11, 2))

    Path("list.ffconcat").write_text("ffconcat version 1.0\nfile 0.mp4\nfile 1.mp4\n")
    with av.open("list.ffconcat", format="concat") as source, av.open("all.mp4", "w") as container:
        stream = container.add_stream_from_template(source.streams[0], opaque=True)
        for packet in source.demux():
            if packet.dts is not None:
                packet.stream = stream
                container.mux(packet)
    pictures = np.concatenate([rgb("0.mp4"), rgb("1.mp4")])
    assert distance(pictures, scene(24)) < 6
    with av.open("all.mp4") as container:
        stream = container.streams[0]
        for index in np.random.default_rng(1).permutation(24).tolist():
            container.seek(round(Fraction(index, fps) / stream.time_base), stream=stream)
            near = [next(container.decode(stream))]
            if near[0].time < index / fps - 1e-4:
                near.append(next(container.decode(stream)))
            assert near[-1].time == pytest.approx(index / fps, abs=1e-4)
            assert np.array_equal(near[-1].to_ndarray(format="rgb24"), pictures[index])


def write(name, frames, **attributes):
    with av.open(name, "w") as container:
        mux_all(container, warpenc.av.add_stream(container, "libx264", 24, **attributes), frames)
    return Path(name).read_bytes()


def test_arrays_and_batches_give_the_bytes_of_frames():
    expected = write("a.mp4", av_frames(), width=64, height=48)
    assert write("b.mp4", FRAMES) == write("c.mp4", [FRAMES.transpose(3, 0, 1, 2)], layout="CTHW") == expected


def test_tensors_give_the_bytes_of_frames(to_tensor):
    assert write("a.mp4", to_tensor(FRAMES)) == write("b.mp4", av_frames())


@pytest.mark.parametrize(
    ("attributes", "name"),
    [({"pix_fmt": "yuv444p"}, "yuv444p"), ({"options": {"me_method": "umh"}}, "me_method"), ({"flags": 1}, "flags")],
)
def test_the_rest_is_refused_by_name(attributes, name):
    with pytest.raises((ValueError, AttributeError), match=name):
        write("a.mp4", FRAMES, **attributes)
