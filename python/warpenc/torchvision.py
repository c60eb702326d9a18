"""Stands in for `torchvision.io.write_video`. It needs PyTorch, and neither torchvision nor PyAV."""

from typing import Any

import torch

from warpenc import encode
from warpenc._ffmpeg_options import RGB_MATRIX, Keywords, keywords_of


def write_video(
    filename: str,
    video_array: torch.Tensor,
    fps: float,
    video_codec: str = "libx264",
    options: dict[str, Any] | None = None,
    audio_array: torch.Tensor | None = None,
    audio_fps: float | None = None,
    audio_codec: str | None = None,
    audio_options: dict[str, Any] | None = None,
) -> None:
    """Writes a tensor of (T, H, W, C) with values from 0 to 255. It is encoded on the GPU that holds it.

    Args:
        fps: It is kept as it is, where torchvision rounds it.
        options: Of the video, by FFmpeg's names, as in {"crf": "17"}.
        audio_array: (channels, samples), as floats from -1 to 1 or as int16.
        audio_codec: Only "aac".
        audio_options: There are none.
    """
    keywords: Keywords = RGB_MATRIX | {"fps": fps, "layout": "THWC"} | keywords_of(video_codec, options)
    if audio_array is not None:
        if audio_codec not in (None, "aac"):
            raise ValueError(f"audio_codec {audio_codec!r} is not allowed: use 'aac', or warpenc.av with any codec")
        if audio_options:
            raise ValueError(f"audio_options {audio_options} have no counterpart: drop them, or use warpenc.av")
        if audio_fps is None or audio_fps != int(audio_fps):
            raise ValueError(f"audio_fps {audio_fps} is not allowed: give the samples in a second, as a whole number")
        keywords |= {"audio": torch.as_tensor(audio_array), "sample_rate": int(audio_fps)}
    encode(torch.as_tensor(video_array, dtype=torch.uint8), filename, **keywords)
