"""encode_many and encode_each."""

import io
import itertools
import os
import signal
import time
import weakref
from pathlib import Path

import av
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


@pytest.mark.parametrize("series", [list, iter])
def test_a_bad_clip_is_reported_by_its_index_and_the_others_are_kept(series):
    clips = [numbered(9), np.zeros((5, 8, 8, 3), int), numbered(5), numbered(5), [], numbered(6)]
    with pytest.raises(warpenc.BatchError, match=r"clip 1 and 2 more failed.*int64") as caught:
        warpenc.encode_many(series(clips), series(["a.mp4", "b.mp4", "c.mkv", "no/d.mp4", "e.mp4", "f.ts"]))
    errors = caught.value.errors
    assert {index: type(error) for index, error in errors.items()} == {
        1: TypeError,
        3: FileNotFoundError,
        4: ValueError,
    }
    assert errors[3].filename == "no/d.mp4"
    assert {path.name: len(numbers(path.read_bytes())) for path in Path().iterdir()} == {
        "a.mp4": 9,
        "c.mkv": 5,
        "f.ts": 6,
    }
    with pytest.raises(warpenc.BatchError) as caught:
        warpenc.encode_many(series(clips))
    assert [data and len(numbers(data)) for data in caught.value.results] == [9, None, 5, 5, None, 6]


def test_what_is_no_one_clips_fault_is_raised_as_it_is():
    def broken():
        yield numbered(40)
        raise KeyError

    with pytest.raises(KeyError):
        warpenc.encode_many(broken(), ["a.mp4", "b.mp4"])
    assert [len(numbers(path.read_bytes())) for path in Path().iterdir()] == [40]
    with pytest.raises(ValueError, match="contradict"):
        warpenc.encode_many(itertools.repeat(noise()), crf=20, qp=20)
    for clips in (itertools.repeat(noise()), [noise()] * 9):
        with pytest.raises(warpenc.DeviceError):
            warpenc.encode_many(clips, device="cuda:99")


@pytest.fixture
def budget():
    yield warpenc.set_memory_budget
    warpenc.set_memory_budget(None)


@pytest.mark.parametrize("series", [list, iter])
def test_clips_take_turns_in_a_small_memory_budget_and_one_that_is_too_large_fails_alone(place, budget, series):
    clips = [place(noise(9, 64, 64))] * 12
    expected = warpenc.encode(clips[0])
    budget(20e6)
    with pytest.raises(warpenc.BatchError, match=r"clip 12 failed.*budget of 20 MB") as caught:
        warpenc.encode_many(series([*clips, place(numbered(60, 720, 1280))]), workers=13)
    assert isinstance(caught.value.errors[12], warpenc.OutOfMemoryError)
    assert caught.value.results == [*[expected] * 12, None]
    with pytest.raises(ValueError, match="use bytes"):
        budget(2)


def test_an_endless_series_gives_results_and_holds_few_clips(place):
    alive = weakref.WeakValueDictionary()

    def clips():
        for index in itertools.count():
            alive[index] = clip = place(numbered(5, 16, 16) + np.uint8(index % 50 * 4))
            yield clip

    results = warpenc.encode_each(clips(), workers=3, preset="ultrafast", qp=5)
    seen = set()
    for result in itertools.islice(results, 60):
        assert len(alive) <= 2 and numbers(result.data)[0] == result.index % 50
        seen.add(result.index)
    assert len(seen) == 60


def test_a_quick_clip_is_not_held_up_and_leaving_the_loop_gives_up_the_rest():
    endless = np.broadcast_to(noise(1), (1 << 20, 32, 48, 3))
    results = warpenc.encode_each([endless, numbered(5)], ["long.mp4", "short.mp4"])
    assert next(results) == (1, "short.mp4", None, None)
    results.close()
    assert [path.name for path in Path().iterdir()] == ["short.mp4"]


def test_outputs_that_come_one_by_one_never_share_a_file():
    Path("here").symlink_to(".")
    memory = io.BytesIO()
    with pytest.raises(warpenc.BatchError, match=r"clip 2 failed.*here/a.mp4 is the same file"):
        warpenc.encode_many([numbered(5), numbered(6), numbered(7)], iter(["a.mp4", memory, "here/a.mp4", "spare.mp4"]))
    assert [len(numbers(data)) for data in (Path("a.mp4").read_bytes(), memory.getvalue())] == [5, 6]


@pytest.mark.parametrize(("metadata", "titles"), [({"title": "a"}, ["a", "a"]), ([None, {"title": "b"}], [None, "b"])])
def test_metadata_is_for_all_clips_or_for_each(metadata, titles):
    files = warpenc.encode_many([numbered(5)] * 2, metadata=metadata)
    assert [av.open(io.BytesIO(data)).metadata.get("title") for data in files] == titles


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
