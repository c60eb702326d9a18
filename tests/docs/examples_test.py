"""Runs the manual's examples as they are written. tests/ffmpeg runs those for ffmpeg, and CI the scripts."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest

from manual import ROOT, blocks, commands
from media import make_clip, pictures

# What the sketches take as given.
C_PROGRAM = """#include <stdio.h>
#include <warpenc/warpenc.h>
static uint8_t y[2][1920 * 1080], cb[2][960 * 540], cr[2][960 * 540];
int main(void) {
  const int count = 2;
  FILE* file = fopen("out.h264", "wb");
  EXAMPLE
}
"""
CPP_PROGRAM = """#include <cstdio>
#include <warpenc/warpenc.hpp>
static uint8_t samples[1920 * 1080];
int main() {
  std::vector<warpenc_frame> frames;
  for (int i = 0; i < 2; ++i) {
    frames.push_back({.struct_size = sizeof(warpenc_frame), .width = 1920, .height = 1080,
                      .planes = {samples, samples, samples}, .pitches = {1920, 960, 960}, .pts = i});
  }
  FILE* file = fopen("out.h264", "wb");
  const auto write = [file](const uint8_t* data, size_t size) { fwrite(data, 1, size, file); };
  EXAMPLE
}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("command", commands("warpenc"))
def test_the_program(command):
    source = re.search(r"warpenc (\S+)", command)[1].replace("*", "a")
    frames = 2 if "--seek" not in command else 4
    make_clip("in.y4m" if source == "-" else source, frames, "128x72", "1/30" if frames == 4 else "24")
    subprocess.run(command.replace("some-decoder", "cat in.y4m"), shell=True, check=True)
    output = Path(re.search(r"-o (\S+)", command)[1])
    if "--clips" in command:
        output = output.with_stem(f"{output.stem}-0001")
    assert pictures(output / "a.mp4" if output.is_dir() else output.resolve())


@pytest.mark.parametrize(
    "flags", re.findall(r"^\| [^|]+ \| `(--[^`]+)`", (ROOT / "docs/rate-control.md").read_text(), re.M)
)
def test_the_rate_recipes(flags):
    subprocess.run(["warpenc", make_clip(frames=3), "-o", "out.mp4", *shlex.split(flags)], check=True)
    assert len(pictures("out.mp4")) == 3


@pytest.mark.filterwarnings("ignore:no usable GPU")
@pytest.mark.parametrize("code", blocks("python"))
def test_python(code):
    warpenc = pytest.importorskip("warpenc")
    video = np.zeros((3, 6, 32, 48), np.float32)
    frames = np.zeros((6, 32, 48, 3), np.uint8)
    given = {"warpenc": warpenc, "video": video, "frames": frames, "frame": frames[0], "waveform": np.zeros(12000)}
    exec(code, given | {"videos": [frames] * 2, "paths": ["a.mp4", "b.mp4"]})
    assert {len(pictures(path)) for path in Path().glob("*.mp4")} == {6}


@pytest.mark.parametrize(("language", "code"), [(name, code) for name in ("c", "cpp") for code in blocks(name)])
def test_the_library(language, code):
    compiler, program = {"c": (["cc"], C_PROGRAM), "cpp": (["c++", "-std=c++20"], CPP_PROGRAM)}[language]
    Path(f"example.{language}").write_text(program.replace("EXAMPLE", code))
    library = os.environ["WARPENC_LIBRARY"]
    link = [library, f"-Wl,-rpath,{Path(library).parent}"]
    subprocess.run([*compiler, f"-I{ROOT}/encoder/include", f"example.{language}", *link], check=True)
    subprocess.run(["./a.out"], check=True)
    assert len(pictures("out.h264")) == 2


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                assert anchor in (re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles), anchor
