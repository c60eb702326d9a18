"""A bad file is one failed row."""

import os
from pathlib import Path

from batches import batch, column, outputs, transcoded, video
from warpenc.batch._watchdog import Watchdog


def run_among_good_ones(bad, *options, **variables):
    """Gives their errors."""
    good = [video(f"{index}.y4m", shade=index).name for index in range(8)]
    Path("good.csv").write_text("\n".join(["input", *good]))
    Path("all.csv").write_text("\n".join(["input", *good[:2], *bad, *good[2:]]))
    batch("good.csv", "-o", "calm")
    transcoded()
    assert f"8 done, 0 skipped, {len(bad)} failed" in batch(
        "all.csv", "-o", "out", "--jobs=4", *options, status=1, **variables
    )
    assert outputs() == outputs("calm")
    assert not list(Path(".tmp").iterdir())
    return column("error")[2 : 2 + len(bad)]


def test_files_that_cannot_be_read():
    Path("text.mp4").write_text("no video")
    os.truncate(video("cut.y4m"), 2000)
    errors = run_among_good_ones(["text.mp4", "cut.y4m", "missing.mp4"])
    assert all(name in error for name, error in zip(["text.mp4", "cut.y4m", "missing.mp4"], errors, strict=True))
    assert transcoded().count("cut.y4m") == 1


def test_files_that_end_the_process():
    bad = [video(name).name for name in ("crash1.y4m", "crash2.y4m", "lose.y4m")]
    crash = "the decoder crashed (Segmentation fault)"
    assert run_among_good_ones(bad, DELAY="0.1") == [crash, crash, "the GPU is lost"]


def test_a_file_that_hangs_its_decoder():
    os.mkfifo("stuck.mp4")
    assert run_among_good_ones(["stuck.mp4"], "--timeout=2") == ["the decoder hung: no frame came for 2 s"]


def test_a_file_may_wait_for_an_earlier_one_and_not_for_later_ones():
    watchdog = Watchdog(timeout=10)
    waiting, long = watchdog.begin(), watchdog.begin()
    for frame in range(1, 100):
        watchdog.note(long, frame)
        watchdog.tick([waiting, long])
        assert not watchdog.has_hung(waiting)
    later, verdicts = watchdog.begin(), []
    for frame in range(1, 11):
        watchdog.note(later, frame)
        watchdog.tick([waiting, later])
        verdicts.append(watchdog.has_hung(waiting))
    assert verdicts == [False] * 9 + [True]
    assert not watchdog.has_hung(later)
