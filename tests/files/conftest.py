"""The warpenc program on PATH, on files that ffmpeg makes and judges."""

import subprocess

import pytest


@pytest.fixture
def warpenc(tmp_path, monkeypatch):
    """Runs a command line in a folder of its own. The result's `stderr` is text."""
    monkeypatch.chdir(tmp_path)

    def run(arguments, status=0, **more):
        command = ["warpenc", "--preset", "superfast", "--overwrite", *arguments.split()]
        result = subprocess.run(command, capture_output=True, check=False, timeout=120, **more)
        result.stderr = result.stderr.decode()
        assert result.returncode == status, result.stderr
        return result

    return run
