"""Nothing is lost, and nothing is done twice."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from batches import PROGRAM, batch, children_of, column, is_running, outputs, results, transcoded, video, wait_for


def test_only_what_is_missing_or_changed_is_done_again():
    for name in "abcde":
        video(f"{name}.y4m")
    Path("list.csv").write_text("input,crf\n" + "".join(f"{name}.y4m,20\n" for name in "abcde"))
    batch("list.csv", "-o", "out")
    assert len(transcoded()) == 5
    before = results()

    video("a.y4m", shade=9)
    Path("out/b.mp4").unlink()
    os.truncate("out/c.mp4", 100)
    Path("list.csv").write_text("Input;CRF\na.y4m;20\nb.y4m;20\nc.y4m;20\nd.y4m;21\ne.y4m;20,0\n")
    batch("list.csv", "-o", "out")
    assert transcoded() == ["a.y4m", "b.y4m", "c.y4m", "d.y4m"]
    assert results()[4] == before[4] | {"status": "skipped"}

    batch("list.csv", "-o", "out", "--overwrite", "--jobs", "1")
    assert not transcoded()


# A worker renames the record, the output and, where it replaces one, the record again.
@pytest.mark.parametrize(("replaces", "step"), [(False, 1), (False, 2), (True, 1), (True, 2), (True, 3)])
def test_a_kill_at_any_step_costs_only_what_had_no_name(replaces, step):
    video("in/a.y4m")
    if replaces:
        batch("in", "-o", "out", "--qp", "20")
        # As large as the new output will be, so that its size does not give it away.
        batch("in", "-o", "calm", "--qp", "30")
        os.truncate("out/a.mp4", Path("calm/a.mp4").stat().st_size)
    old = outputs()
    batch("in", "-o", "out", "--qp", "30", status=-signal.SIGKILL, KILL_AT=str(step))
    assert (outputs() == old) == (step == 1)
    transcoded()
    batch("in", "-o", "out", "--qp", "30")
    assert transcoded() == (["a.y4m"] if step == 1 else [])
    assert not replaces or outputs() == outputs("calm")
    assert [path.suffix for path in Path("out/.warpenc-batch").glob("*/*")] == [".json"]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_batch_that_is_stopped_leaves_no_worker_and_goes_on(stop):
    names = [video(f"in/{index}.y4m", shade=index).name for index in range(12)]
    driver = subprocess.Popen([*PROGRAM, "in", "-o", "out", "--jobs", "2"], env=os.environ | {"DELAY": "0.3"})
    wait_for(outputs)
    workers = children_of(driver.pid)
    driver.send_signal(stop)
    assert driver.wait() == -stop
    wait_for(lambda: not any(map(is_running, workers)))
    assert not list(Path(".tmp").iterdir())
    finished = outputs()
    transcoded()
    batch("in", "-o", "out")
    assert transcoded() == sorted(name for name in names if name.replace("y4m", "mp4") not in finished) != []
    batch("in", "-o", "calm")
    assert outputs() == outputs("calm")


def test_files_of_others_are_replaced_only_when_asked():
    video("first/a.y4m"), video("second/a.y4m", shade=9), video("second/b.y4m")
    batch("first", "-o", "out")
    Path("out/b.mp4").write_text("mine")
    before = outputs()
    batch("second", "-o", "out", status=1)
    assert outputs() == before
    assert "was made from" in column("error")[0]
    assert "no batch has a record of it" in column("error")[1]
    batch("second", "-o", "out", "--overwrite")
    assert not outputs().items() & before.items()


def test_results_of_others_are_not_replaced():
    video("in/a.y4m"), video("out/results.csv")
    assert "no batch has written it" in batch("in", "-o", "out", status=2)


def test_no_link_leads_an_output_out_of_the_folder():
    video("in/x/a.y4m"), video("in/b.y4m"), Path("out").mkdir(), Path("other").mkdir()
    Path("out/x").symlink_to("../other")
    Path("out/b.mp4").symlink_to("../other/b.mp4")
    batch("in", "-o", "out", "--overwrite", status=1)
    assert ["through a link" in error for error in column("error")] == [True, True]
    assert not outputs("other")


@pytest.mark.parametrize(("pattern", "status"), [("version.json", 2), ("*/*.json", 1)])
def test_records_of_a_later_version_are_refused(pattern, status):
    video("in/a.y4m")
    batch("in", "-o", "out")
    [record] = Path("out/.warpenc-batch").glob(pattern)
    record.write_text(json.dumps(json.loads(record.read_text()) | {"version": 2}))
    assert "has version 2" in batch("in", "-o", "out", status=status)
