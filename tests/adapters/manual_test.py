"""Runs both sides of each before-and-after in the manual that writes clip.mp4."""

import re
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from likeness import assert_alike, scene
from manual import blocks


def side(diff, left_out):
    return "\n".join(line[1:] for line in diff.splitlines() if not line.startswith(left_out))


@pytest.mark.parametrize("diff", [each for each in blocks("diff") if '"clip.mp4"' in each])
def test_before_and_after_are_alike(diff, request):
    for library in re.findall(r"^.(?:from|import) (\w+)", diff, re.M):
        if library not in sys.modules and not find_spec(library):
            pytest.skip(f"needs {library}: tests/adapters/run")
    if "torchvision" in diff:
        request.getfixturevalue("torchvision_io")
    given = {"frames": scene(), "floats": scene() / 255}
    if "torch" in diff:
        given["tensor"] = pytest.importorskip("torch").from_numpy(scene())
    exec(side(diff, "+"), dict(given))
    Path("clip.mp4").rename("before.mp4")
    exec(side(diff, "-"), dict(given))
    assert_alike("clip.mp4", "before.mp4")
