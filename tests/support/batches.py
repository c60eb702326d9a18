"""Runs warpenc-batch, and reads what it leaves."""

import csv
import os
import subprocess
import sys
import time
from pathlib import Path

PROGRAM = [sys.executable, "-m", "warpenc.batch"]


def batch(*arguments, status=0, **variables):
    """Gives what it printed."""
    done = subprocess.run([*PROGRAM, *arguments], stderr=subprocess.PIPE, text=True, env=os.environ | variables)
    assert done.returncode == status, done.stderr
    return done.stderr


def video(name, frames=4, shade=0):
    """A Y4M file of 10 frames a second."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    ramp = bytes(range(256)) * 8
    pictures = (b"FRAME\n" + ramp[(shade + 3 * index) % 256 :][: 32 * 32 * 3 // 2] for index in range(frames))
    path.write_bytes(b"YUV4MPEG2 W32 H32 F10:1 Ip C420jpeg\n" + b"".join(pictures))
    return path


def results(folder="out"):
    with Path(folder, "results.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def column(name, folder="out"):
    return [row[name] for row in results(folder)]


def outputs(folder="out"):
    """All that a user sees there, but for the results."""
    files = (path for path in Path(folder).rglob("*") if path.is_file() and ".warpenc-batch" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes() for path in files if path.name != "results.csv"}


def transcoded():
    """The inputs that were given to a decoder since the last call."""
    log = Path(os.environ["TRANSCODED"])
    names = sorted(map(os.fsdecode, log.read_bytes().splitlines())) if log.exists() else []
    log.unlink(missing_ok=True)
    return names


def wait_for(condition, seconds=240):
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end
        time.sleep(0.05)
    return found


def children_of(pid):
    return [
        int(child) for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
    ]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False
