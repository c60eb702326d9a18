"""CameraWriter."""

import io
from pathlib import Path

import av
import numpy as np
import pytest

import warpenc
from decoded import noise, numbered, numbers

PATTERN = "out/{camera}/{episode}.mp4"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def open_files():
    return len(list(Path("/proc/self/fd").iterdir()))


def test_each_episode_is_the_file_that_its_frames_give_alone(place):
    steps, lengths = noise(12 * 4).reshape(12, 4, 32, 48, 3), np.array([12, 5, 7, 1])
    buffer, ended = place(steps[0].copy()), []
    with warpenc.CameraWriter(PATTERN, on_episode=ended.append, fps=10, crf=30) as writer:
        for time, step in enumerate(steps):
            buffer[:] = place(step)
            writer.write(buffer, done=place((time + 1) % lengths == 0))
    expected = {
        (camera, episode): warpenc.encode(steps[start : start + length, camera], layout="THWC", fps=10, crf=30)
        for camera, length in enumerate(lengths)
        for episode, start in enumerate(range(0, 12, length))
    }
    assert files() == {f"out/{camera}/{episode}.mp4": data for (camera, episode), data in expected.items()}
    assert sorted(ended) == [(*key, "out/{}/{}.mp4".format(*key), None) for key in sorted(expected)]


def test_cameras_may_pause_end_and_drop_their_episodes():
    greys = numbered(9).transpose(0, 3, 1, 2)
    with warpenc.CameraWriter(
        lambda camera, episode: f"{camera}-{episode}.mkv",
        metadata=lambda *key: {"title": str(key)},
        layout="NCHW",
        qp=5,
    ) as writer:
        writer.write(greys[:3])
        writer.write(greys[3:5], cameras=[7, 1], done=[True, False])
        writer.discard(0)
        writer.end([False, False, True, True])
        writer.wait()
        assert sorted(files()) == ["2-0.mkv", "7-0.mkv"]
        writer.write(greys[5:8], done=[1])
    found = {name: numbers(data) for name, data in files().items()}
    assert found == {"0-0.mkv": [5], "1-0.mkv": [1, 4, 6], "2-0.mkv": [2], "2-1.mkv": [7], "7-0.mkv": [3]}
    assert av.open(io.BytesIO(files()["2-1.mkv"])).metadata["title"] == "(2, 1)"


@pytest.mark.parametrize("tune", [None, "zerolatency"])
def test_an_episode_that_fails_harms_no_other(tune):
    Path("out").mkdir()
    Path("out/1").write_text("in the way")
    writer = warpenc.CameraWriter(PATTERN, tune=tune)
    with pytest.warns(warpenc.WarpencWarning, match="episode 0 of camera 1 is lost"):
        for _ in range(3):
            writer.write(numbered(3))
        writer.end()
        writer.wait()
    Path("out/1").unlink()
    writer.write(numbered(3))
    with pytest.raises(warpenc.BatchError, match=r"episode 0 of camera 1 failed.*out/1/0.mp4") as caught:
        writer.close()
    assert list(caught.value.errors) == [(1, 0)]
    assert [len(numbers(data)) for _, data in sorted(files().items())] == [3, 1, 1, 3, 1]


def test_a_step_that_is_refused_reaches_no_camera():
    with warpenc.CameraWriter(PATTERN) as writer:
        writer.write(numbered(3))
        for frames, keywords, message in [
            (numbered(3, 16, 16), {}, "16x16 on the host, and the first were 48x32"),
            (numbered(3), {"cameras": [0, 1]}, "3 frames, for 2 cameras"),
            (numbered(3), {"done": [True]}, "1 bools, for 3 frames"),
            (numbered(3), {"done": np.array([0, 1, 0])}, "mask as bools"),
        ]:
            with pytest.raises(ValueError, match=message):
                writer.write(frames, **keywords)
    assert [len(numbers(data)) for data in files().values()] == [1, 1, 1]
    with pytest.raises(ValueError, match="closed"):
        writer.write(numbered(3))


def test_two_episodes_never_share_a_file():
    with warpenc.CameraWriter("{camera}.mp4") as writer:
        writer.write(numbered(2), done=1)
        with pytest.raises(ValueError, match=r"1.mp4 is the same file"):
            writer.write(numbered(4)[2:])
    assert {name: numbers(data) for name, data in files().items()} == {"0.mp4": [0], "1.mp4": [1]}


def test_after_an_error_only_the_episodes_that_had_ended_stay():
    with pytest.raises(KeyError), warpenc.CameraWriter(PATTERN, tune="zerolatency") as writer:
        writer.write(numbered(3), done=[2])
        raise KeyError
    assert list(files()) == ["out/2/0.mp4"]


def test_five_hundred_cameras_fit_the_usual_limit_on_open_files():
    before = open_files()
    with warpenc.CameraWriter(PATTERN, preset="ultrafast", tune="zerolatency", device="cpu") as writer:
        for _ in range(2):
            writer.write(numbered(500, 16, 16))
        assert open_files() <= before + 500
    assert len(files()) == 500 and open_files() == before
