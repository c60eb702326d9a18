"""encode_many."""

import io
import os
import signal
import time
from pathlib import Path

import numpy as np
import pytest

import warpenc
from decoded import noise, numbered, numbers


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_many_clips_equal_single_ones(place, tmp_path):
    clips = [noise(5 + index, 32, 32 + 16 * index) for index in range(5)]
    assert warpenc.encode_many(map(place, clips), workers=3, crf=30) == [warpenc.encode(clip, crf=30) for clip in clips]
    paths = [tmp_path / "a.mp4", tmp_path / "b.mp4"]
    warpenc.encode_many(
        place(np.stack([numbered(5), numbered(10)[5:]])), paths, audio=[None, np.ones(800)], sample_rate=8000
    )
    assert [numbers(path.read_bytes()) for path in paths] == [list(range(5)), list(range(5, 10))]
    assert [b"mp4a" in path.read_bytes() for path in paths] == [False, True]


def test_iterators_may_refill_one_buffer(place):
    clip = place(numbered(5))

    def refilled(buffer, contents):
        for each in contents:
            buffer[:] = place(each)
            yield buffer

    contents = numbered(15).reshape(3, *clip.shape)
    for videos in (
        refilled(clip, contents),
        (list(each) for each in refilled(clip, contents)),
        [refilled(clip[0], each) for each in contents],
    ):
        assert [number for data in warpenc.encode_many(videos) for number in numbers(data)] == list(range(15))


@pytest.mark.parametrize("count", [1, 3])
def test_an_iterator_needs_as_many_outputs_as_it_has_clips(count):
    with pytest.raises(ValueError, match=f"outputs has 2 items, for .*{count} clips"):
        warpenc.encode_many(iter([numbered(5)] * count), ["a.mp4", "b.mp4"])


def test_two_clips_never_share_a_file():
    Path("old.mp4").write_text("old")
    Path("hard.mp4").hardlink_to("old.mp4")
    for link, target in (("soft.mp4", "old.mp4"), ("dangling.mp4", "new.mp4"), ("here", ".")):
        Path(link).symlink_to(target)
    memory = io.BytesIO()
    with Path("old.mp4").open("ab") as opened:
        pairs = [("old.mp4", other) for other in ("hard.mp4", "soft.mp4", opened)]
        for outputs in [*pairs, ("new.mp4", "dangling.mp4"), (Path("new.mp4"), "here/new.mp4"), (memory, memory)]:
            with pytest.raises(ValueError, match="same file"):
                warpenc.encode_many([numbered(5)] * 2, outputs)
    with pytest.raises(ValueError, match="one pass_file"):
        warpenc.encode_many([numbered(5)] * 2, bitrate=99, pass_=1)
    with pytest.raises(ValueError, match="same file"):
        warpenc.encode(numbered(5), "new.mp4", bitrate=99, pass_=1, pass_file="new.mp4")
    assert Path("old.mp4").read_text() == "old" and not Path("new.mp4").exists()
    warpenc.encode_many([numbered(5)] * 2, [os.devnull] * 2)


def test_after_an_error_the_clips_in_work_are_finished_and_no_more_started():
    with pytest.raises(TypeError, match="int64"):
        warpenc.encode_many([numbered(40), np.zeros((5, 8, 8, 3), int), numbered(5)], ["a.mp4", "b.mp4", "c.mp4"])
    assert [len(numbers(path.read_bytes())) for path in Path().iterdir()] == [40]


@pytest.mark.parametrize(("count", "options"), [(4, {}), (1, {"bitrate": 99, "pass_": 1})])
def test_ctrl_c_stops_at_once_and_leaves_what_was_there(count, options):
    warpenc.encode(noise(), "0.mp4", **options)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    endless = np.broadcast_to(noise(1), (1 << 20, 32, 48, 3))
    handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        warpenc.encode_many([endless] * count, [f"{index}.mp4" for index in range(count)], workers=3, **options)
    signal.signal(signal.SIGALRM, handler)
    assert time.monotonic() - start < 10
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
