"""On a Ray cluster of three nodes on the loopback address."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from batches import PROGRAM, batch, column, is_running, outputs, results, transcoded, video, wait_for
from driver.ray_nodes import RayNodes
from manual import blocks


@pytest.fixture
def cluster(folder, monkeypatch):
    with closing(RayNodes(os.environ | {"DELAY": "0.5"}, cpus=1)) as nodes:
        for name, value in nodes.variables.items():
            monkeypatch.setenv(name, value)
        yield nodes


def our_processes(word):
    """Those of this test with the word in their command."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            command, variables = (process / "cmdline").read_bytes(), (process / "environ").read_bytes()
        except OSError:
            continue
        if word in command and os.fsencode(f"TRANSCODED={os.environ['TRANSCODED']}\0") in variables:
            found.append(int(process.name))
    return found


def workers():
    return our_processes(b"warpenc.batch._child")


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


def descends_from(pid, ancestor):
    return pid == ancestor or (pid > 1 and descends_from(parent_of(pid), ancestor))


def count():
    return len(list(Path("out").glob("*.mp4")))


def test_a_worker_a_node_and_the_driver_are_killed(cluster):
    cluster.add_node(), cluster.add_node()
    for index in range(400):
        video(f"in/{index}.y4m", shade=index)
    batch("in", "-o", "calm")
    transcoded()

    arguments = ["in", "-o", "out", "--address", cluster.address, "--rows-per-call", "4"]
    with subprocess.Popen([*PROGRAM, *arguments]) as driver:
        try:
            wait_for(lambda: len(workers()) == 3 and count() >= 10)
            first = workers()
            os.kill(parent_of(first[0]), signal.SIGKILL)
            wait_for(lambda: len(workers()) == 3 and first[0] not in workers())

            node = next(node for node in cluster.nodes[1:] if any(descends_from(pid, node.pid) for pid in workers()))
            lost = [pid for pid in workers() if descends_from(pid, node.pid)]
            cluster.kill(node)
            wait_for(lambda: not any(map(is_running, lost)) and len(workers()) == 3)
            before = count()
            wait_for(lambda: count() >= before + 10)
        finally:
            driver.kill()
    wait_for(lambda: not workers())
    finished, times = outputs(), {path: path.stat().st_mtime_ns for path in Path("out").glob("*.mp4")}
    assert finished.items() < outputs("calm").items()
    # Each worker has one job, and only the five that were cut short may have been begun in vain.
    assert len(transcoded()) <= len(finished) + 5

    assert f"{400 - len(finished)} done, {len(finished)} skipped, 0 failed" in batch(*arguments)
    assert outputs() == outputs("calm")
    assert len(transcoded()) == 400 - len(finished)
    assert all(path.stat().st_mtime_ns == time for path, time in times.items())
    assert column("input") == column("input", "calm")


def test_the_rows_of_a_lost_node_are_done_in_the_same_run(cluster):
    cluster.add_node()
    for index in range(60):
        video(f"in/{index}.y4m", shade=index)
    batch("in", "-o", "calm")
    with subprocess.Popen([*PROGRAM, "in", "-o", "out", "--address", cluster.address, "--rows-per-call=4"]) as driver:
        wait_for(lambda: count() >= 6 and any(descends_from(pid, cluster.nodes[1].pid) for pid in workers()))
        cluster.kill(cluster.nodes[1])
    assert driver.returncode == 0
    assert outputs() == outputs("calm")
    assert column("status") == ["done"] * 60


def test_bad_rows_fail_as_on_one_machine(cluster):
    for name in ("a.y4m", "a.mov", "crash.y4m", "z.y4m", os.fsdecode(b"\xe9.y4m")):
        video(f"in/{name}")
    Path("in/text.mp4").write_text("no video")
    batch("in", "-o", "calm", status=1)
    batch("in", "-o", "out", "--address", cluster.address, status=1)
    assert outputs() == outputs("calm")
    assert column("error") == column("error", "calm")
    assert [row["status"] for row in results()].count("failed") == 3

    Path("list.csv").write_text('input\nin/z.y4m\n"in/a.y4m\n')
    assert "a quote from line 3" in batch("list.csv", "-o", "out", "--address", cluster.address, status=2)


def test_a_cluster_with_a_gpu_starts_its_worker_there(folder, monkeypatch):
    """Ray believes the count that it is given, so without a card the worker gets as far as opening it."""
    video("in/a.y4m")
    with closing(RayNodes(dict(os.environ), cpus=1, gpus=1)) as nodes:
        for name, value in nodes.variables.items():
            monkeypatch.setenv(name, value)
        if shutil.which("nvidia-smi"):
            assert "1 done" in batch("in", "-o", "out", "--address", nodes.address)
        else:
            assert "cannot start a worker on cuda:0" in batch("in", "-o", "out", "--address", nodes.address, status=3)


STAGE = """
import json, sys, ray, warpenc.batch
ray.init(sys.argv[1])
rows = [{"Path": name, "end": end, "caption": f"{name} to {end}"} for name, end in json.loads(sys.argv[2])]
clips = warpenc.batch.transcode_dataset(ray.data.from_items(rows), "out", root="in", crf=30, rows_per_call=2)
json.dump(clips.take_all(), open("rows.json", "w"))
"""


def test_the_stage_adds_its_results_to_a_users_rows(cluster):
    for name in ("a.y4m", "b.y4m", "b.mov"):
        video(f"in/{name}")
    given = json.dumps([["a.y4m", 0.2], ["a.y4m", 0.3], ["b.y4m", None], ["missing.y4m", None], ["b.mov", None]])
    subprocess.run([sys.executable, "-c", STAGE, cluster.address, given], check=True)
    rows = {row["caption"]: row for row in json.loads(Path("rows.json").read_text())}
    assert [rows[f"a.y4m to {end}"]["result_frames"] for end in (0.2, 0.3)] == [2, 3]
    assert "No such file" in rows["missing.y4m to None"]["result_error"]
    assert {rows[f"b.{ending} to None"]["result_status"] for ending in ("y4m", "mov")} == {"done", "failed"}
    assert outputs().keys() == {"a_0-0.2.mp4", "a_0-0.3.mp4", "b.mp4"}

    # The stage and the program know each other's work.
    Path("in/list.csv").write_text("input,end\na.y4m,0.2\n")
    assert "1 skipped" in batch("in/list.csv", "-o", "out", "--crf=30")


def test_the_manuals_pipeline(cluster):
    video("raw/a.y4m")
    setup = "import pyarrow, pyarrow.parquet as p; p.write_table(pyarrow.table({'path': ['a.y4m']}), 'clips.parquet')\n"
    [code] = blocks("py")
    code = setup + code.replace("s3://raw/", "").replace("s3://", f"{Path.cwd()}/")
    subprocess.run([sys.executable, "-c", code], check=True, env=os.environ | {"RAY_ADDRESS": cluster.address})
    assert outputs("curated/v1").keys() == {"a.mp4"}
    assert list(Path("curated/index").glob("*.parquet"))
