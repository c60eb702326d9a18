"""Turns tensors into H.264 or MPEG-4 video on the GPU that holds them.

>>> mp4 = warpenc.encode(video, fps=24, crf=18, layout="CTHW", value_range=(-1, 1))

`encode`, `encode_many` and `encode_each` take whole clips. `Writer` takes frames as they come, `CameraWriter` does so
for many cameras at once, and `Encoder` gives bare packets. `transcode` converts a file, and `ffmpeg_path` finds the
wheel's ffmpeg.
"""

from warpenc import _native
from warpenc._batch import Result, encode_each, encode_many
from warpenc._cameras import CameraWriter, Episode
from warpenc._clips import encode
from warpenc._encoder import Encoder, Packet, StreamInfo
from warpenc._errors import BatchError, DeviceError, OutOfMemoryError, WarpencWarning
from warpenc._ffmpeg import ffmpeg_path
from warpenc._marks import Sei
from warpenc._options import Options
from warpenc._process import release_memory, set_memory_budget
from warpenc._transcode import Progress, transcode
from warpenc._writer import Writer

__all__ = [
    "BatchError",
    "CameraWriter",
    "DeviceError",
    "Encoder",
    "Episode",
    "Options",
    "OutOfMemoryError",
    "Packet",
    "Progress",
    "Result",
    "Sei",
    "StreamInfo",
    "WarpencWarning",
    "Writer",
    "encode",
    "encode_each",
    "encode_many",
    "ffmpeg_path",
    "release_memory",
    "set_memory_budget",
    "transcode",
]
__version__: str = _native.version()
