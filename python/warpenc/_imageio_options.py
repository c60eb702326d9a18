"""What `quality`, `bitrate` and `macro_block_size` mean to imageio's ffmpeg plugin, and so to diffusers."""

from warpenc._arrays import array_of
from warpenc._ffmpeg_options import Keywords, codec_of
from warpenc._frames import FrameRules
from warpenc._options import Options


def rate_options(codec: str | None, quality: float | None, bitrate: float | str | None) -> dict[str, object]:
    """As FFmpeg's options. A quality of 10 would be lossless, and gets the best that there is."""
    if bitrate is not None or quality is None:
        return {"b": bitrate}
    if not 0 <= quality <= 10:
        raise ValueError(f"quality {quality} is not allowed: use 0 to 10")
    loss = 1 - quality / 10
    return {"crf": max(1, int(loss * 51))} if codec_of(codec) == "h264" else {"qp": int(loss * 30) + 1}


def scaling_to_blocks(frames: object, options: Options, block: int | None) -> Keywords:
    """Each side grows to a multiple of `block`."""
    if block is None or block <= 1:
        return {}
    size = FrameRules(options).read(array_of(frames), "part", None).size
    width, height = (side + -side % block for side in size)
    return {} if (width, height) == size else {"width": width + width % 2, "height": height + height % 2, "scale": True}
