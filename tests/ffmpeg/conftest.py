"""WARPENC_FFMPEG lists the programs to test, between colons. The ffmpeg and ffprobe on PATH make and judge files."""

import os
import subprocess

import pytest


@pytest.fixture(params=[path for path in os.environ.get("WARPENC_FFMPEG", "").split(":") if path], ids=os.path.basename)
def ffmpeg(request, tmp_path, monkeypatch):
    """Runs a command line in a folder of its own, and returns its messages."""
    monkeypatch.chdir(tmp_path)

    def run(arguments, fails=False):
        command = [request.param, "-nostdin", "-hide_banner", "-y", *arguments.split()]
        result = subprocess.run(command, capture_output=True, text=True, check=False, timeout=120)
        assert (result.returncode > 0) == fails and result.returncode >= 0, result.stderr
        return result.stderr

    return run
