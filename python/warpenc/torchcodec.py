"""Stands in for `torchcodec.encoders.VideoEncoder`. It needs PyTorch, and not torchcodec."""

from pathlib import Path
from typing import Any

import torch

from warpenc import encode
from warpenc._ffmpeg_options import RGB_MATRIX, Keywords, keywords_of

_CONTAINERS = {"matroska": "mkv", "mpegts": "ts"}


class VideoEncoder:
    """Encodes a uint8 tensor of (N, C, H, W), on the GPU that holds it.

    Each method takes `codec` as libx264, h264, h264_nvenc or mpeg4, and `extra_options` by FFmpeg's names.
    """

    def __init__(self, frames: torch.Tensor, *, frame_rate: float) -> None:
        if not isinstance(frames, torch.Tensor):
            raise ValueError(f"frames cannot be a {type(frames).__name__}: use a tensor")
        if frames.ndim != 4 or frames.dtype != torch.uint8:
            raise ValueError(f"frames cannot be {frames.dtype} of {tuple(frames.shape)}: use uint8 of (N, C, H, W)")
        if frame_rate <= 0:
            raise ValueError(f"frame_rate {frame_rate} is not allowed: it must be above 0")
        self._frames = frames
        self._frame_rate = frame_rate

    def to_file(
        self,
        dest: str | Path,
        *,
        codec: str | None = None,
        pixel_format: str | None = None,
        crf: int | float | None = None,
        preset: str | int | None = None,
        extra_options: dict[str, Any] | None = None,
    ) -> None:
        """The extension chooses the container."""
        format = Path(dest).suffix[1:].lower()
        encode(self._frames, dest, **self._keywords(format, codec, pixel_format, crf, preset, extra_options))

    def to_tensor(
        self,
        format: str,
        *,
        codec: str | None = None,
        pixel_format: str | None = None,
        crf: int | float | None = None,
        preset: str | int | None = None,
        extra_options: dict[str, Any] | None = None,
    ) -> torch.Tensor:
        """The file's bytes, in host memory."""
        video = encode(self._frames, **self._keywords(format, codec, pixel_format, crf, preset, extra_options))
        return torch.frombuffer(bytearray(video), dtype=torch.uint8)

    def to_file_like(
        self,
        file_like: Any,
        format: str,
        *,
        codec: str | None = None,
        pixel_format: str | None = None,
        crf: int | float | None = None,
        preset: str | int | None = None,
        extra_options: dict[str, Any] | None = None,
    ) -> None:
        """`file_like` needs only `write`."""
        encode(self._frames, file_like, **self._keywords(format, codec, pixel_format, crf, preset, extra_options))

    def _keywords(
        self,
        format: str,
        codec: str | None,
        pixel_format: str | None,
        crf: float | None,
        preset: str | int | None,
        extra_options: dict[str, Any] | None,
    ) -> Keywords:
        options = {"pix_fmt": pixel_format, "crf": crf, "preset": preset} | (extra_options or {})
        clip = {"container": _CONTAINERS.get(format, format), "fps": self._frame_rate, "layout": "TCHW"}
        return RGB_MATRIX | clip | keywords_of(codec or ("mpeg4" if format == "avi" else "h264"), options)
