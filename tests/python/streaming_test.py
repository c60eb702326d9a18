"""Bytes that leave while the video is being made."""

import gzip
import io
import os
import socket
from types import SimpleNamespace

import av
import numpy as np
import pytest

import warpenc
from decoded import decode, noise, numbered, numbers

LIVE = {"fps": 25, "tune": "zerolatency", "preset": "ultrafast"}


def test_fragments_come_as_they_complete():
    fragments, memory = [], io.BytesIO()
    with warpenc.Writer(memory, on_fragment=fragments.append, fps=5, keyint=10, scenecut=0) as writer:
        writer.write(numbered(21))
        assert [fragment[4:8] for fragment in fragments] == [b"ftyp", b"moof", b"moof"]
        assert numbers(fragments[0] + fragments[2]) == list(range(10, 20))
    assert memory.getvalue() == b"".join(fragments) and numbers(memory.getvalue()) == list(range(21))


@pytest.mark.parametrize("fps", [8, 16, 24, 60])
@pytest.mark.parametrize(
    "options", [{}, {"sample_rate": 48000}, {"sample_rate": 16000, "bitrate": 200}, {"codec": "mpeg4"}]
)
def test_the_first_fragment_leaves_within_a_second_of_video(fps, options):
    fragments = []
    sound = np.zeros(options["sample_rate"] // fps) if "sample_rate" in options else None
    with warpenc.Writer(on_fragment=fragments.append, fps=fps, scenecut=0, **options) as writer:
        for frame in numbered(fps, 16, 16):
            writer.write(frame, sound)
        assert len(decode(b"".join(fragments[:2]))) == 3 * fps // 4


def test_fragments_may_be_traded_for_compression():
    fragments = []
    with warpenc.Writer(on_fragment=fragments.append, keyint=50, tune="none", scenecut=0) as writer:
        writer.write(numbered(60))
    first = decode(b"".join(fragments[:2]))
    assert len(first) == 50 and av.video.frame.PictureType.B in {frame.pict_type for frame in first}


@pytest.mark.parametrize("container", ["h264", "m4v", "ts", "mkv"])
def test_a_container_without_an_index_reaches_a_buffered_socket(container):
    ours, theirs = socket.socketpair()
    options = {"container": container, "codec": "mpeg4" if container == "m4v" else "h264", **LIVE}
    with ours, theirs, ours.makefile("wb") as file, warpenc.Writer(file, **options) as writer:
        writer.write(numbered(20))
        assert len(decode(theirs.recv(1 << 20, socket.MSG_DONTWAIT))) >= 16


def test_frames_and_sound_reach_a_named_pipe(tmp_path):
    os.mkfifo(path := tmp_path / "pipe.ts")
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        with warpenc.Writer(path, sample_rate=48000, **LIVE) as writer:
            for frame in numbered(30):
                writer.write(frame, np.zeros(1920))
            early = pipe.read()
        assert len(decode(early)) >= 25 and numbers(early + pipe.read()) == list(range(30))


def test_what_has_left_takes_no_memory():
    sizes = []
    with warpenc.Writer(
        SimpleNamespace(write=lambda data: sizes.append(len(data))), container="ts", qp=1, **LIVE
    ) as writer:
        writer.write(noise(40, 64, 64))
        assert os.fstat(writer._recording.descriptor).st_size < sum(sizes) / 2


@pytest.mark.parametrize(
    ("opener", "mode", "has_length"), [(open, "wb", True), (open, "ab", False), (gzip.open, "wb", False)]
)
def test_matroska_gets_its_length_where_the_start_can_be_rewritten(tmp_path, opener, mode, has_length):
    with opener(tmp_path / "a", mode) as file:
        file.write(b"before")
        warpenc.encode(noise(50), file, container="mkv", qp=1, **LIVE)
        file.write(b"after")
    with opener(tmp_path / "a", "rb") as file:
        data = file.read()
    assert data.startswith(b"before") and data.endswith(b"after") and data.count(b"matroska") == 1
    with av.open(io.BytesIO(data[6:-5])) as opened:
        assert opened.duration == (2_000_000 if has_length else None)
        assert len(list(opened.decode())) == 50
