"""What the program writes and prints."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest

import warpenc
import warpenc.batch
from batches import batch, column, outputs, results, video
from manual import commands
from media import codecs, make_clip, make_movie, pictures, probe
from warpenc.batch._capacity import Limits


@pytest.mark.filterwarnings("ignore:no usable GPU")
def test_each_row_has_the_bytes_of_a_transcode_and_its_figures(folder):
    make_movie("movie.mkv")
    video("clips/a.y4m", frames=7)
    Path("list.csv").write_text("input,start,end,crf,output\nmovie.mkv,1,2.2,,\nclips/a.y4m,,,30,b.mkv\n")
    said = batch("list.csv", "-o", "out", "--scale", "-2x24", "--no-cabac", "--device", "cpu,cpu")
    warpenc.transcode("movie.mkv", "span.mp4", seek=1, duration=1.2, scale=(-2, 24), cabac=False)
    assert outputs().keys() == {"movie_1-2.2.mp4", "b.mkv"}
    assert outputs()["movie_1-2.2.mp4"] == Path("span.mp4").read_bytes()
    assert codecs("out/movie_1-2.2.mp4") == ["h264", "aac"]
    assert len(pictures("out/b.mkv")) == 7
    row = results()[0]
    assert float(row.pop("seconds")) > 0
    assert row == {
        **{"row": "1", "input": f"{folder}/movie.mkv", "output": f"{folder}/out/movie_1-2.2.mp4", "status": "done"},
        **{"error": "", "frames": "30", "duration": "1.2", "width": "32", "height": "24"},
        **{"bytes": str(Path("span.mp4").stat().st_size), "decoder": "cpu", "notices": row["notices"]},
    }
    assert "2 done, 0 skipped, 0 failed" in said
    assert not list(Path(".tmp").iterdir())


def test_rows_may_have_ten_bits_or_be_lossless():
    make_clip("a.y4m", frames=2, size="32x32")
    make_clip("b.y4m", frames=2, size="32x32", more="-pix_fmt yuv420p10le -strict -1")
    Path("list.csv").write_text("input,output_depth,qp\na.y4m,10,\nb.y4m,,0\n")
    batch("list.csv", "-o", "out", "--device", "cpu")
    assert probe("out/a.mp4")["profile"] == "High 10" and pictures("out/b.mp4") == pictures("b.y4m")


def test_names_stay_text():
    names = ["=1+1.y4m", "-a.y4m", "0012.y4m", 'a"b,\n\x1b.y4m', "%04d.y4m", os.fsdecode(b"\xe9.y4m")]
    for name in names:
        video(f"in/{name}")
    Path("in/@empty.y4m").touch()
    said = batch("in", "-o", "out", status=1)
    assert outputs().keys() == {name.replace("y4m", "mp4") for name in names}
    assert Path("out/results.csv").read_bytes().startswith(b"\xef\xbb\xbfrow,")
    assert all(cell.startswith("/") for cell in column("input"))

    Path("list.csv").write_text("input,output\nftp://=1\x1b,\n=2.mov,=../b\x1b.webm\n")
    said += batch("list.csv", "-o", "other", status=1)
    assert not any(re.match(r"[-=+@\d]", cell) for name in ("input", "error") for cell in column(name, "other"))
    assert "\x1b" not in said


def test_the_python_call_reports_as_it_goes(monkeypatch):
    monkeypatch.setenv("DELAY", "0.4")
    rows, seen = [], []
    sources = [*(video(f"{index}.y4m") for index in range(5)), "missing.y4m"]
    summary = warpenc.batch.run(sources, "out", results="r.jsonl", jobs=1, on_result=rows.append, progress=seen.append)
    assert summary[:6] == (6, 5, 0, 1, 20, 2)
    assert [json.loads(line) for line in Path("r.jsonl").read_text().splitlines()] == [
        r._asdict() for r in sorted(rows)
    ]
    assert any(step.total == 6 and 0 < step.done < 5 and step.seconds_left > 0 for step in seen)


def test_results_in_parquet():
    parquet = pytest.importorskip("pyarrow.parquet")
    rows = []
    warpenc.batch.run([video("a.y4m"), "missing.y4m"], "out", results="r.parquet", on_result=rows.append)
    assert parquet.read_table("r.parquet").to_pylist() == [row._asdict() for row in sorted(rows)]


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("in -o out --crf 99", 2, 'crf "99" is not allowed'),
        ("in -o out --gpu-share 2", 2, "gpu_share 2.0"),
        ("in -o out --name {what}.mp4", 2, "only folder, stem, name and span"),
        ("in -o out --name ../{stem}.mp4", 2, "within the output folder"),
        ("in -o out --results r.xlsx", 2, "must end in .csv"),
        ("in -o in", 2, "lie in the output folder"),
        ("in/*.mov -o out", 2, "found no video"),
        ("list.csv -o out --results list.csv", 2, "would replace the manifest"),
        ("missing -o out", 3, "No such file or directory"),
        ("in -o list.csv", 3, "Not a directory"),
        ("in -o out --device cuda:99", 3, "cannot start a worker on cuda:99"),
    ],
)
def test_what_will_not_do_stops_the_batch(arguments, status, cause):
    video("in/a.y4m")
    Path("list.csv").write_text("input\nin/a.y4m\n")
    assert cause in batch(*arguments.split(), status=status)
    assert not outputs()


def test_a_part_of_a_gpu_takes_a_part_of_the_work():
    assert Limits().capacity("cuda:0", cores=16) == (18, 4, 2)
    assert Limits(gpu_share=0.25).capacity("cuda:0", cores=4) == (5, 1, 2)
    assert Limits(jobs=2).capacity("cuda:0", cores=16) == (2, 0, 16)


@pytest.mark.parametrize("command", [line for line in commands("warpenc-batch") if not re.search("s3:|/data", line)])
def test_the_manuals_commands(command):
    video("videos/x/a.mov", frames=1)
    Path("clips.csv").write_text("input\nvideos/x/a.mov\n")
    assert "1 done" in batch(*shlex.split(command)[1:])
