"""The benchmark's part for datasets, on a tiny clip."""

import json
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from batches import video
from manual import ROOT


def test_each_way_is_timed():
    video("clips/ramp.y4m")
    places = ["clips", "--bin", Path(shutil.which("warpenc_bench")).parent, "--out=results", "--cores=1"]
    choices = ["--parts=dataset", "--encoders=warpenc", "--dataset-files=3", "--runs=1", "device=cpu"]
    subprocess.run([sys.executable, "-B", ROOT / "tests/benchmark/run", *places, *choices], check=True)
    ways = json.loads(Path("results/results.json").read_text())["dataset"]
    assert [way["fps"] > 0 for way in ways] == [True] * (4 if find_spec("ray") else 3)
