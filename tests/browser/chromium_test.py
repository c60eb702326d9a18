"""Chromium plays the program's MP4 to its end, seeks in it, and shows the colours that went in.

hls.js plays its ladder there, and switches rungs.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from manual import ROOT
from media import reference

FPS = 24
SIZE = [200, 118]
# Chromium's own conversion takes 5% too little of Cb, so none is a strong blue or yellow. BT.601 would be 10 to 20 off.
COLOURS = [(255, 0, 0), (20, 200, 120), (100, 100, 160), (255, 255, 255), (0, 0, 0), (200, 120, 90), (30, 160, 170)]
# Backwards and forwards, to keyframes and into the middle of groups.
SEEKS = [30, 3, 17, 24, 0, 35, 12, 13]
HLS_JS = ROOT / "build-web/hls.js"

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium: scripts/setup ci")


def colour_of(frame):
    return COLOURS[frame % len(COLOURS)]


def visit(page, folder):
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files", "--enable-logging=stderr"]
    offline = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]
    offline.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    command = ["timeout", "120", "chromium", *flags, *offline, f"--user-data-dir={folder / 'profile'}", page]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as browser:
        try:
            return next(
                json.loads(found[1]) for line in browser.stderr if (found := re.search("RESULT (.*) END", line))
            )
        finally:
            os.killpg(browser.pid, signal.SIGKILL)


def play(video):
    query = "&".join(f"seek={(frame + 0.5) / FPS}" for frame in SEEKS)
    return visit(f"{Path(__file__).with_name('player.html').as_uri()}?{query}#{video.as_uri()}", video.parent)


def play_ladder(folder):
    # The copy is part of a larger program, and exports only what that uses.
    library = HLS_JS.read_text()
    name = re.search(r"\{return (\w+)\.isSupported\(\)\}", library)[1]
    (folder / "hls.js").write_text(f"{library}\nexport {{ {name} as Hls }};")
    shutil.copy(Path(__file__).with_name("ladder.html"), folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            return visit(f"http://127.0.0.1:{server.server_port}/ladder.html", folder)
        finally:
            server.shutdown()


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


@pytest.mark.skipif(not HLS_JS.exists(), reason="needs hls.js: scripts/setup ci")
def test_hls_js_plays_a_ladder_and_switches_rungs(tmp_path):
    fps, seconds, heights = 6, 4, [54, 72, 108]
    frames = b"".join(bytes(colour_of(frame)) * 192 * 108 for frame in range(fps * seconds))
    (tmp_path / "in.rgb").write_bytes(frames)
    source = f"-f rawvideo -pix_fmt rgb24 -s 192x108 -r {fps} -i {tmp_path}/in.rgb -f lavfi -i sine=d={seconds}"
    reference(f"{source} -c:v png -c:a aac {tmp_path}/in.mov")
    coding = ["--rungs", "108:300,72:200,54:100", "--crf", "12", "--segment", "1", "--b-adapt", "0"]
    subprocess.run(["warpenc", tmp_path / "in.mov", *coding, "-o", tmp_path / "movie.m3u8"], check=True)
    result = play_ladder(tmp_path)
    assert not result["errors"] and result["sound_bytes"] > 0
    assert result["loaded"] == [heights[segment % 3] for segment in range(seconds)]
    # One unbroken stretch of each, and the two in step.
    [(start, end)], [(sound_start, sound_end)] = result["buffers"]["video"], result["buffers"]["audio"]
    assert end - start == pytest.approx(seconds, abs=0.002) and result["end"] == pytest.approx(end, abs=0.05)
    assert (start, sound_start) == (0, 0) and sound_end == pytest.approx(seconds, abs=0.002)
    # A busy machine may drop frames.
    assert {shown["height"] for shown in result["shown"]} == set(heights)
    for shown in result["shown"]:
        frame = round((shown["time"] - start) * fps)
        assert shown["height"] == heights[frame // fps % 3]
        assert shown["colour"] == pytest.approx(colour_of(frame), abs=5)
