import os
from pathlib import Path

import pytest

import warpenc

collect_ignore = ["services"]  # They need Ray and an S3 server: tests/batch/run-services has both.


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = [Path(__file__).with_name("faults"), Path(warpenc.__file__).parents[1]]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, paths)))
    monkeypatch.setenv("TRANSCODED", str(tmp_path / ".transcoded"))
    (tmp_path / ".tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / ".tmp"))
    return tmp_path
