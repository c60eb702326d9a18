"""Threads, signals, forks and leaks."""

import gc
import io
import itertools
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import warpenc
from decoded import decode, noise, numbered

PRELUDE = "import os, sys, numpy, warpenc\nvideo = numpy.zeros((5, 32, 32, 3))\n"


def run(code):
    return subprocess.run(
        [sys.executable, "-c", PRELUDE + code], capture_output=True, text=True, check=True, timeout=60
    ).stdout


def test_a_package_without_ffmpeg_says_how_to_get_one(tmp_path):
    code = f"from warpenc import _ffmpeg\n_ffmpeg._PROGRAM = _ffmpeg.Path({str(tmp_path / 'ffmpeg')!r})\n_ffmpeg.main()"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert done.returncode == 1 and done.stderr.startswith("warpenc-ffmpeg: ") and "python/build-wheel" in done.stderr


def test_a_file_with_sound_needs_no_pyav():
    code = "print(b'mp4a' in warpenc.encode(video, audio=numpy.zeros(800), sample_rate=8000), 'av' in sys.modules)"
    assert run(code) == "True False\n"


def test_a_python_that_was_built_against_an_old_c_library_serves(tmp_path, monkeypatch):
    for name in ("memfd_create", "O_TMPFILE"):
        monkeypatch.delattr(os, name, raising=False)
    warpenc.encode(noise(), tmp_path / "a.mp4")
    assert (tmp_path / "a.mp4").read_bytes() == warpenc.encode(noise())


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.h264"])
def test_a_full_disk_is_reported_under_the_outputs_name(tmp_path, name):
    message = run(f"""
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
try:
    warpenc.encode(numpy.random.rand(5, 32, 32, 3), {str(tmp_path / name)!r})
except OSError as error:
    print(error)
""")
    assert message == f"[Errno 27] File too large: '{tmp_path / name}'\n" and not list(tmp_path.iterdir())


def test_threads_that_share_a_writer_lose_nothing():
    memory = io.BytesIO()
    with warpenc.Writer(memory, sample_rate=8000, preset="ultrafast") as writer, ThreadPoolExecutor(4) as pool:
        calls = [pool.submit(writer.write, numbered(5)) for _ in range(12)]
        calls += [pool.submit(writer.write_audio, np.zeros(1600)) for _ in range(12)]
        assert [call.result() for call in calls] == [None] * 24
    assert len(decode(memory.getvalue())) == 60


@pytest.mark.parametrize("ending", ["close", "discard"])
def test_another_thread_can_end_a_busy_writer(tmp_path, ending):
    def frames():
        for count in itertools.count():
            given.append(count)
            if count == 3:
                busy.set()
            yield numbered(5)

    for attempt in range(5):
        given, busy, path = [], threading.Event(), tmp_path / f"{attempt}.mp4"
        writer = warpenc.Writer(path, preset="ultrafast")
        with ThreadPoolExecutor(1) as pool:
            writing = pool.submit(writer.write, frames())
            assert busy.wait(60)
            getattr(writer, ending)()
            with pytest.raises(ValueError, match="closed"):
                writing.result()
        assert len(decode(path.read_bytes())) == 5 * given[-1] if ending == "close" else not path.exists()


def test_threads_that_share_an_encoder_get_each_packet_once():
    with warpenc.Encoder(preset="ultrafast") as encoder, ThreadPoolExecutor(4) as pool:
        lists = [*pool.map(encoder.encode, [numbered(5)] * 12), encoder.flush()]
    assert sorted(packet.pts for packets in lists for packet in packets) == list(range(60))


def test_a_fork_works_before_the_first_use_and_is_refused_after():
    lines = run("""
def in_child():
    if os.fork() == 0:
        try:
            print(warpenc.encode(video)[4:8])
        except RuntimeError as error:
            print(error)
        sys.exit()
    assert os.wait()[1] == 0
in_child()
still_open = warpenc.Encoder()
still_open.encode(video)
in_child()
""").splitlines()
    assert lines[0] == "b'ftyp'" and "spawn" in lines[1]


def test_at_exit_a_batch_is_given_up_and_an_episode_that_has_ended_is_finished(tmp_path):
    run(f"""
os.chdir({str(tmp_path)!r})
results = warpenc.encode_each([video, numpy.broadcast_to(numpy.uint8(0), (1 << 20, 32, 32, 3))], ["a.mp4", "b.mp4"])
next(results)
writer = warpenc.CameraWriter("{{camera}}.mp4")
for step in range(30):
    writer.write(video, done=[1] * (step == 29))
""")
    assert {path.name: len(decode(path.read_bytes())) for path in tmp_path.iterdir()} == {"a.mp4": 5, "1.mp4": 30}


def test_ctrl_c_stops_a_long_clip(tmp_path):
    endless = np.broadcast_to(noise(1), (1 << 16, 32, 48, 3))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        warpenc.encode(endless, tmp_path / "a.mp4")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("sample", "needs", "files"), [("replace_imageio", "numpy", 3), ("save_model_output", "torch", 1)]
)
def test_the_samples_run(tmp_path, sample, needs, files):
    pytest.importorskip(needs)
    subprocess.run([sys.executable, Path(__file__).parents[2] / f"samples/{sample}.py"], cwd=tmp_path, check=True)
    assert [len(decode(path.read_bytes())) >= 30 for path in tmp_path.iterdir()] == [True] * files


def usage():
    gc.collect()
    warpenc.release_memory()
    megabytes = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") >> 20
    return megabytes, len(list(Path("/proc/self/task").iterdir())), len(list(Path("/proc/self/fd").iterdir()))


def test_many_cycles_leak_nothing(place):
    def cycles(count):
        for index in range(count):
            video = place(noise(3, 16 + 2 * (index % 9), 16 + 2 * (index % 7)))
            assert warpenc.encode(video, layout="THWC", preset="ultrafast")
            with pytest.raises(ValueError, match="contradict"):
                warpenc.encode(video, layout="THWC", crf=20, bitrate=99)
        return usage()

    before, after = cycles(100), cycles(900)
    assert after[0] < before[0] + 16 and after[1:] == before[1:]


def test_a_killed_process_leaves_the_old_file_and_no_other(tmp_path):
    (tmp_path / "out.mp4").write_text("old")
    code = """
import os, signal, numpy, warpenc
with warpenc.Writer("out.mp4", tune="zerolatency") as writer:
    writer.write(numpy.zeros((5, 32, 32, 3), numpy.uint8))
    os.kill(os.getpid(), signal.SIGKILL)
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=False).returncode == -9
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.mp4": "old"}


def test_a_huge_frame_is_refused_before_it_is_copied():
    with pytest.raises(ValueError, match="100000"):
        warpenc.encode(np.broadcast_to(np.uint8(0), (5, 100_000, 100_000, 3)))
