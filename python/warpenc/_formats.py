"""What kind of file an output is, and what goes into it beside the frames."""

import operator
import os
from collections.abc import Mapping

from warpenc import _native
from warpenc._targets import Destination

_FORMATS = {name: name for name in ("mp4", "m4v", "mov", "avi", "h264", "mkv", "ts")} | {"264": "h264"}
_RAW_FORMATS = ("h264", "m4v")
# These can be read while they are written, since they need no index.
FLOWING_FORMATS = (*_RAW_FORMATS, "ts", "mkv")

Metadata = Mapping[str, object]


def format_of(destination: Destination | None, container: str | None, codec: str) -> str:
    """As the program's --muxer names it. With H.264, m4v is Apple's name for MP4."""
    if container is None and isinstance(destination, str | os.PathLike):
        container = os.path.splitext(destination)[1][1:].lower()  # noqa: PTH122
    if container and container not in _FORMATS:
        raise ValueError(
            f"cannot write {container!r}: end the name in, or give as container, one of {', '.join(_FORMATS)}"
        )
    name = _FORMATS[container or "mp4"]
    if name == "h264" and codec != "h264":
        raise ValueError(f"{container!r} cannot hold the codec {codec}: its raw stream is 'm4v'")
    return "mp4" if name == "m4v" and codec == "h264" else name


def plan_of(
    format_name: str, sample_rate: int | None, metadata: Metadata | None, flows: bool = False, is_final: bool = False
) -> _native.ClipPlan:
    """With `flows` the bytes leave as they are made, and with `is_final` they cannot be changed afterwards."""
    rate = 0 if sample_rate is None else operator.index(sample_rate)
    if sample_rate is not None and (not 1000 <= rate <= 768_000 or format_name in _RAW_FORMATS):
        raise ValueError(f"sample_rate {sample_rate} is not allowed: use 1000 to 768000, and a container with sound")
    return _native.ClipPlan(format_name, rate, flows, is_final, {} if metadata is None else tags_of(metadata))


def tags_of(metadata: Metadata) -> dict[str, str]:
    if not isinstance(metadata, Mapping):
        raise TypeError(f"metadata cannot be a {type(metadata).__name__}: use a dict, as in {{'title': 'A cat'}}")
    tags: dict[str, str] = {}
    for key, value in metadata.items():
        if not isinstance(key, str) or not isinstance(value, str | int | float):
            raise TypeError(f"metadata {key!r} cannot be a {type(value).__name__}: use text, such as json.dumps gives")
        if not key or any(each == "\0" or "\ud800" <= each <= "\udfff" for each in set(f"{key}{value}")):
            raise ValueError(f"metadata {key!r} is not allowed: give it a name, and leave out NUL and lone surrogates")
        if other := next((each for each in tags if each.lower() == key.lower()), None):
            raise ValueError(f"metadata has {other!r} and {key!r}, which a file takes for one key: rename one")
        tags[key] = str(value)
    return tags
