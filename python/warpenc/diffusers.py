"""Stands in for `diffusers.utils.export_to_video`. It needs neither diffusers nor imageio."""

import os
import tempfile
from typing import Any

from warpenc import encode
from warpenc._ffmpeg_options import RGB_MATRIX, Keywords, keywords_of
from warpenc._imageio_options import at_best_quality, rate_options, scaling_to_blocks


def export_to_video(
    video_frames: Any,
    output_video_path: str | None = None,
    fps: int = 10,
    quality: float = 5.0,
    bitrate: int | None = None,
    macro_block_size: int | None = 16,
) -> str:
    """Writes a pipeline's frames as H.264, and returns the path.

    Args:
        video_frames: One video of any `output_type`. That of "pt" is encoded on the GPU that holds it.
        output_video_path: By default a new temporary file.
        quality: From 0 to 10. 5 is CRF 25, and 10 is lossless for grey integers.
        bitrate: In bits a second, in place of `quality`.
        macro_block_size: Unless they are lossless, the frames are scaled up until their sides are multiples of this.
    """
    if len(video_frames) == 0:
        raise ValueError("no frames have been given: the video needs at least one")
    first = video_frames[0]
    shape: tuple[int, ...] = getattr(first, "shape", ())
    layout = "THW" if len(shape) == 2 else "TCHW" if len(shape) == 3 and shape[2] > 4 else "THWC"
    keywords: Keywords = (
        RGB_MATRIX | {"fps": fps, "layout": layout} | keywords_of(None, rate_options(None, quality, bitrate))
    )
    keywords = at_best_quality(first, keywords, quality)
    if keywords.get("crf") != 0:
        keywords |= scaling_to_blocks(first, keywords, macro_block_size)
    if output_video_path is not None:
        encode(video_frames, output_video_path, **keywords)
        return output_video_path
    video = encode(video_frames, **keywords)
    descriptor, path = tempfile.mkstemp(".mp4")
    with os.fdopen(descriptor, "wb") as file:
        file.write(video)
    return path
