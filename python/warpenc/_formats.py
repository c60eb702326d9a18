"""The containers, by libav's names for them."""

import os
from pathlib import Path

from warpenc._targets import Destination

_FORMATS = {name: name for name in ("mp4", "m4v", "mov", "avi", "h264")} | {
    "mkv": "matroska",
    "ts": "mpegts",
    "264": "h264",
}
RAW_FORMATS = ("h264", "m4v")
# These can be read while they are written, since they need no index.
FLOWING_FORMATS = (*RAW_FORMATS, "mpegts", "matroska")


def format_of(destination: Destination | None, container: str | None, codec: str) -> str:
    """As libav names it. With H.264, m4v is Apple's name for MP4."""
    if container is None and isinstance(destination, str | os.PathLike):
        container = Path(destination).suffix[1:].lower()
    if container and container not in _FORMATS:
        raise ValueError(
            f"cannot write {container!r}: end the name in, or give as container, one of {', '.join(_FORMATS)}"
        )
    name = _FORMATS[container or "mp4"]
    if name == "h264" and codec != "h264":
        raise ValueError(f"{container!r} cannot hold the codec {codec}: its raw stream is 'm4v'")
    return "mp4" if name == "m4v" and codec == "h264" else name
