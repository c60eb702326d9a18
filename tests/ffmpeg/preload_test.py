"""The preloaded library acts on the libavcodec that it was built for, and on no other."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

COUNT_OURS = """#include <libavcodec/avcodec.h>
#include <stdio.h>
#include <string.h>
int main(void) {
  int count = avcodec_find_encoder_by_name("h264_warpenc") != NULL;
  void* state = NULL;
  for (const AVCodec* codec; (codec = av_codec_iterate(&state));) count += strstr(codec->name, "_warpenc") != NULL;
  return printf("%d", count) < 0 || !avcodec_get_class();
}
"""
OTHER_VERSION = """#include <libavcodec/version.h>
unsigned avcodec_version(void) { return LIBAVCODEC_VERSION_INT + (1 << 8); }
"""


@pytest.fixture
def preloaded(tmp_path, monkeypatch):
    """Runs a command with the library preloaded, and after it any others."""
    programs = [Path(path) for path in os.environ.get("WARPENC_FFMPEG", "").split(":") if path.endswith("-warpenc")]
    if not programs:
        pytest.skip("needs the library that ffmpeg/build-preload.sh makes")
    (library,) = programs[0].parents[1].rglob("libwarpenc_preload.so")
    monkeypatch.chdir(tmp_path)

    def run(*command, others=""):
        environment = os.environ | {"LD_PRELOAD": f"{library} {others}"}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True, timeout=60)
        return done.stdout, done.stderr

    return run


def compile_c(source, *flags):
    subprocess.run(["cc", "-xc", "-", *flags], input=source, text=True, check=True)


@pytest.mark.parametrize("flags", ["-Wl,-z,lazy", "-Wl,-z,now", "-fno-plt", "-no-pie -fno-pie"])
def test_a_program_finds_the_encoders_however_it_was_linked(preloaded, flags):
    compile_c(COUNT_OURS, "-lavcodec", *flags.split())
    assert preloaded("./a.out") == ("3", "")


def test_another_version_is_left_alone_and_named_if_the_encoder_is_asked_for(preloaded):
    compile_c(COUNT_OURS, "-lavcodec")
    compile_c(OTHER_VERSION, "-shared", "-o", "other.so")
    assert preloaded("./a.out", others="./other.so") == ("0", "")
    count, message = preloaded("./a.out", "-c:v", "h264_warpenc", others="./other.so")
    assert count == "0" and "build it again" in message


def test_a_plugin_that_loads_libavcodec_later_is_left_alone(preloaded):
    compile_c(COUNT_OURS, "-lavcodec", "-shared", "-fPIC", "-o", "plugin.so")
    assert preloaded(sys.executable, "-c", "import ctypes; exit(ctypes.CDLL('./plugin.so').main())") == ("0", "")


def test_pyav_keeps_its_own_codecs(preloaded):
    code = "import av; print(av.Codec('mpeg4', 'w').name, 'h264_warpenc' in av.codecs_available)"
    assert preloaded(sys.executable, "-c", code) == ("mpeg4 False\n", "")


def test_other_programs_get_no_further_library(preloaded):
    def libraries(maps):
        return {Path(word).name for word in maps.split() if ".so" in word}

    plain = subprocess.run(["cat", "/proc/self/maps"], capture_output=True, text=True, check=True).stdout
    assert libraries(preloaded("cat", "/proc/self/maps")[0]) - libraries(plain) == {"libwarpenc_preload.so"}
