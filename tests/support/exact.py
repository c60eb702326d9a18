"""Raw samples into the ffmpeg on PATH and out of it, for tests of depth and of lossless coding."""

import io
import subprocess
from pathlib import Path

import av
import numpy as np

from media import describe, reference

DISPLAY = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(40000000,50)"
# As ffprobe shows that, and the light levels 4000 and 400.
HDR_FACTS = {"green_x": 0.265, "blue_y": 0.06, "red_x": 0.68, "white_point_y": 0.329, "max_luminance": 4000}
HDR_FACTS |= {"min_luminance": 0.005, "max_content": 4000, "max_average": 400}


def every_level(depth, count=2, height=32, width=32):
    """THW, shuffled."""
    levels = np.resize(np.arange(2**depth), count * height * width).astype(np.uint16 if depth > 8 else np.uint8)
    return np.random.default_rng(1).permutation(levels).reshape(count, height, width)


def make_raw(name, samples, pixel_format, size="32x32", more="-c:v rawvideo"):
    Path("samples.raw").write_bytes(samples.tobytes())
    reference(f"-f rawvideo -pix_fmt {pixel_format} -s {size} -i samples.raw {more} {name}")
    return name


def samples_of(video, pixel_format):
    """Of a file or of its bytes, in one row."""
    name, data = ("-", video) if isinstance(video, bytes) else (video, b"")
    command = f"ffmpeg -v error -i {name} -fps_mode passthrough -pix_fmt {pixel_format} -f rawvideo -"
    raw = subprocess.run(command.split(), input=data, capture_output=True, check=True).stdout
    return np.frombuffer(raw, np.uint16 if pixel_format.endswith("le") else np.uint8)


def assert_grey(video, levels, depth):
    """Through the program and through PyAV, whose FFmpeg is much newer."""
    pixel_format = "gray10le" if depth > 8 else "gray"
    assert np.array_equal(samples_of(video, pixel_format), np.ravel(levels))
    with av.open(io.BytesIO(video) if isinstance(video, bytes) else video) as file:
        assert np.array_equal([frame.to_ndarray(format=pixel_format) for frame in file.decode(video=0)], levels)


def _hdr_facts_in(entry):
    found = {key: value for data in entry.get("side_data_list", []) for key, value in data.items() if key in HDR_FACTS}
    terms = {key: [*map(int, str(value).split("/")), 1] for key, value in found.items()}
    return {key: round(ratio[0] / ratio[1], 6) for key, ratio in terms.items()}


def containers_hdr(name):
    return _hdr_facts_in(describe(name, "-select_streams", "v")["streams"][0])


def streams_hdr(name):
    """For each frame, whether it has the SEI messages of HDR_FACTS, or None if it has neither kind."""
    display = [13250, 34500, 7500, 3000, 34000, 16000, 15635, 16450]
    wanted = [
        b"\6\x89\x18" + np.array(display, ">u2").tobytes() + b"\x02\x62\x5a\0\0\3\0\0\x32\x80",
        b"\6\x90\4\x0f\xa0\x01\x90\x80",
    ]
    stream = reference(f"-i {name} -an -c copy -bsf:v h264_metadata=aud=insert -f h264 -").stdout
    units = stream.split(b"\0\0\1\x09")[1:]
    has_any = [b"\0\0\1\6\x89" in unit or b"\0\0\1\6\x90" in unit for unit in units]
    return [all(each in unit for each in wanted) if has else None for unit, has in zip(units, has_any, strict=True)]
