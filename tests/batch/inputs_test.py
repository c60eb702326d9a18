"""Folders, patterns and manifests, as far as the tasks that they give."""

import datetime
import itertools
import json
import tracemalloc
from pathlib import Path

import pytest

from warpenc.batch import Result
from warpenc.batch._claims import plan_rows
from warpenc.batch._plan import DEFAULT_NAME, Planner
from warpenc.batch._settings import settings_of
from warpenc.batch._sources import open_source


def tasks(source, name=DEFAULT_NAME, ignored=(), notice=lambda _: None, **options):
    output = str(Path("out").resolve())
    rows = open_source(source, output, ignored)
    return plan_rows(rows, Planner(rows.root, output, name, settings_of(options)), notice)


def plan(source, **options):
    """Each row's output and settings, or its error."""
    return [task.error if isinstance(task, Result) else (task.name, task.settings) for task in tasks(source, **options)]


def names(source, **options):
    return [task.name for task in tasks(source, **options)]


def touch(*files):
    for path in map(Path, files):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def manifest(text, name="list.csv", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def test_a_folder_gives_its_videos_at_any_depth_and_not_its_outputs():
    touch("b.MOV", "a.txt", "._b.mov", "x/y/c.webm", ".cache/d.mp4", "out/e.mp4", "../elsewhere/f.avi")
    Path("linked").symlink_to("../elsewhere")
    Path("x/loop").symlink_to("..")
    assert names(".") == ["b.mp4", "linked/f.mp4", "x/y/c.mp4"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("in/*.mov", ["a.mp4"]),
        ("in/**/*.mov", ["a.mp4", "x/b.mp4", "x/y/c.mp4"]),
        ("in/*/*", ["x/b.mp4"]),
        ("in/x/**", ["b.mp4", "y/c.mp4"]),
        ("in/**/y/?.mov", ["x/y/c.mp4"]),
        ("in/*/*.bin", ["x/d.mp4"]),
        ("odd[1]", ["e.mp4"]),
        ("odd[1]/e.avi", ["e.mp4"]),
    ],
)
def test_patterns(pattern, expected):
    touch("in/a.mov", "in/x/b.mov", "in/x/y/c.mov", "in/x/d.bin", "odd[1]/e.avi")
    assert names(pattern) == expected


CLEAN = "input,start,end,crf,audio\né 1.mov,1.5,4,20.5,false\nb.mov,,,,\n"
EXPECTED = [("é 1_1.5-4.mp4", {"seek": "1.5", "duration": "2.5", "crf": "20.5", "audio": False}), ("b.mp4", {})]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("20.5", "2.05E+01"),
        "sep=;\nINPUT;Start Time;End;CRF;Audio\né 1.mov;1,50;4,000;20,5;FALSE\n;;;;\n\nb.mov\n",
        'Video,,,,,\n,,,,,\n,Path,Start,End,Crf,Audio,Caption\n,"é 1.mov","1,5",0:00:04,20.5,no,"a,\n""b"""\n,b.mov\n',
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(text):
    assert plan(manifest(text)) == EXPECTED


RECORDS = [
    {"Input": "é 1.mov", "start": 1.5, "end": 4.0, "crf": 20.5, "audio": False, "tags": ["x"]},
    {"Input": "b.mov", "start": float("nan"), "end": None, "crf": None, "audio": None, "tags": []},
]


def test_json_lines_and_lists_read_as_csv_does():
    assert plan(manifest("\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)), "list.jsonl")) == EXPECTED
    assert plan([RECORDS[0] | {"start": datetime.timedelta(seconds=1.5)}, Path("b.mov")]) == EXPECTED


def test_parquet_reads_as_csv_does():
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    parquet.write_table(arrow.Table.from_pylist(RECORDS), "list.parquet")
    assert plan("list.parquet") == EXPECTED


def test_the_columns_that_are_read_are_named_and_can_be_ignored():
    said = []
    name = manifest("path,caption,fps,bitrate,crf\na.mov,A cat,30,8000000,30\n")
    assert plan(name, ignored=["Bitrate"], notice=said.append) == [("a.mp4", {"crf": "30"})]
    assert said == ["reading the columns path, crf, and not caption, fps, bitrate"]


def test_a_row_overrides_the_options():
    name = manifest("input,bitrate,preset,start\na.mov,2M,,7\nb.mov,,fast,\n")
    assert plan(name, crf=20, preset="slow", scale=(64, -2)) == [
        ("a_7-.mp4", {"bitrate": "2000k", "preset": "slow", "scale": "64x-2", "seek": "7"}),
        ("b.mp4", {"crf": "20", "preset": "fast", "scale": "64x-2"}),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a.mov,,5,2,,", "ends at 2 s, which is not after its start at 5 s"),
        ("a.mov,,soon,,,", 'start "soon"'),
        ("a.mov,,-1,,,", 'start "-1"'),
        ("a.mov,,1:75,,,", 'start "1:75"'),
        ('a.mov,,"1,500",,,', "two readings"),
        ("a.mov,,,,,2.000", "two readings"),
        ("a.mov,,,,99,", 'crf "99"'),
        ("a.mov,,,,20,500", "contradict"),
        ("a,b.mov,,,,,,x", "more cells"),
        (",b.mp4,,,,", "names no input"),
        ("é.mov,,,,,", "not UTF-8"),
        ("ftp://host/a.mov,,,,,", "only local paths and s3://"),
        ("out/a.mov,,,,,", "lies in the output folder"),
        ("a.mov,../a.mp4,,,,", "within the output folder"),
        ("a.mov,x/../../a.mp4,,,,", "within the output folder"),
        ("a.mov,/a.mp4,,,,", "within the output folder"),
        ("a.mov,s3://bucket/a.mp4,,,,", "within the output folder"),
        ("a.mov,.warpenc-batch/a.mp4,,,,", "within the output folder"),
        ("a.mov,results.csv,,,,", "end it in .mp4"),
        ("a.mov,.,,,,", "end it in .mp4"),
    ],
)
def test_a_bad_row_fails_alone(row, cause):
    bad, good = plan(manifest(f"input,output,start,end,crf,bitrate\n{row}\ngood.mov,0012\n", encoding="cp1252"))
    assert cause in bad
    assert good == ("0012.mp4", {})


def test_a_bad_line_of_json_fails_alone():
    rows = plan(manifest('{"input": "a.mov"}\n{"input": \n[1]\n{"input": [1]}\n{"path": "b.mov"}\n', "list.jsonl"))
    assert rows[1:4] == ["line 2 is not a JSON object (Expecting value)", "line 3 is not a JSON object", rows[3]]
    assert rows[3:] == ["the input [1] is not text", ("b.mp4", {})]


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        ("name,size\na.mov,1\n", "utf-8", "no column names the videos"),
        ("", "utf-8", "no column names the videos"),
        ("input,crf,CRF\na.mov,1,2\n", "utf-8", "two columns are named 'crf'"),
        ('input\na.mov\n"b.mov\nc.mov\n', "utf-8", "a quote from line 3 on"),
        (CLEAN, "utf-16", "save it as CSV UTF-8"),
    ],
)
def test_a_manifest_that_cannot_be_read_is_refused(text, encoding, cause):
    with pytest.raises(ValueError, match=rf"list\.csv.*{cause}"):
        plan(manifest(text, encoding=encoding))


def test_an_output_goes_to_the_first_row_that_asks():
    first, second, third = plan(manifest("input,output\na.mov,\na.avi,\nb.mov,.//a.mp4\n"))
    assert first == ("a.mp4", {})
    assert "'a.mp4' is already that of row 1" in second
    assert third == second
    assert names(["a.mov", "a.avi"], name="{name}.mkv") == ["a.mov.mkv", "a.avi.mkv"]


def test_inputs_from_elsewhere_keep_their_whole_paths():
    assert names(["/x/a.mov", "/y/a.mov", "s3://bucket/a.mov"]) == ["x/a.mp4", "y/a.mp4", "bucket/a.mp4"]


def test_a_long_manifest_is_not_held_in_memory():
    rows = tasks(manifest("input\n" + "".join(f"folder/{index}.mov\n" for index in range(100_000))))
    tracemalloc.start()
    try:
        assert sum(1 for _ in itertools.islice(rows, 3000)) == 3000
        assert tracemalloc.get_traced_memory()[1] < 200_000
    finally:
        tracemalloc.stop()
