"""Chromium plays the program's MP4 to its end, seeks in it, and shows the colours that went in."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

FPS = 24
SIZE = [200, 118]
# Chromium's own conversion takes 5% too little of Cb, so none is a strong blue or yellow. BT.601 would be 10 to 20 off.
COLOURS = [(255, 0, 0), (20, 200, 120), (100, 100, 160), (255, 255, 255), (0, 0, 0), (200, 120, 90), (30, 160, 170)]
# Backwards and forwards, to keyframes and into the middle of groups.
SEEKS = [30, 3, 17, 24, 0, 35, 12, 13]

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium: scripts/setup ci")


def colour_of(frame):
    return COLOURS[frame % len(COLOURS)]


def play(video):
    query = "&".join(f"seek={(frame + 0.5) / FPS}" for frame in SEEKS)
    page = f"{Path(__file__).with_name('player.html').as_uri()}?{query}#{video.as_uri()}"
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files", "--enable-logging=stderr"]
    offline = ["--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command = ["timeout", "120", "chromium", *flags, *offline, f"--user-data-dir={video.with_name('profile')}", page]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as browser:
        try:
            return next(
                json.loads(found[1]) for line in browser.stderr if (found := re.search("RESULT (.*) END", line))
            )
        finally:
            os.killpg(browser.pid, signal.SIGKILL)


@pytest.mark.parametrize("muxer", ["mp4", "fmp4"])
def test_it_plays_seeks_and_shows_the_colours(tmp_path, muxer):
    frames = b"".join(bytes(colour_of(frame)) * SIZE[0] * SIZE[1] for frame in range(36))
    source = ["-", "--input-size", "{}x{}".format(*SIZE), "--input-format", "rgb24", "--fps", str(FPS)]
    coding = ["--qp", "12", "--keyint", "24", "--scenecut", "0", "--b-adapt", "0", "--muxer", muxer]
    subprocess.run(["warpenc", *source, *coding, "-o", tmp_path / "out.mp4"], input=frames, check=True)
    result = play(tmp_path / "out.mp4")
    assert "error" not in result
    assert result["size"] == SIZE and result["end"] == pytest.approx(36 / FPS, abs=0.002)
    assert result["colours"] == [pytest.approx(colour_of(frame), abs=4) for frame in SEEKS]
