"""FFmpeg's names for codecs and their options, as this package's keywords. What has no counterpart is refused."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from warpenc._errors import warn
from warpenc._options import is_setting
from warpenc._yuv import PACKINGS, is_yuv

Keywords = dict[str, Any]

# The libraries that the adapters stand in for convert RGB with BT.601's matrix, and write no tag. With that matrix and
# its tag, the colours are right both in a reader that heeds tags and in one that was written for their files.
RGB_MATRIX: Keywords = {"colormatrix": "smpte170m"}

_CODECS = dict.fromkeys(("libx264", "h264", "h264_nvenc", "h264_warpenc", "libopenh264"), "h264")
_CODECS |= dict.fromkeys(("mpeg4", "libxvid", "mpeg4_warpenc"), "mpeg4")
_KEYWORDS = {
    "8x8dct": "dct8x8",
    "b": "bitrate",
    "b_strategy": "b_adapt",
    "bf": "bframes",
    "bufsize": "vbv_bufsize",
    "chromaoffset": "chroma_qp_offset",
    "coder": "cabac",
    "color_primaries": "colorprim",
    "color_range": "range",
    "color_trc": "transfer",
    "colorspace": "colormatrix",
    "cq": "crf",
    "g": "keyint",
    "keyint_min": "min_keyint",
    "maxrate": "vbv_maxrate",
    "pass": "pass_",
    "qmax": "qpmax",
    "qmin": "qpmin",
    "refs": "ref",
    "sc_threshold": "scenecut",
    "stats": "pass_file",
}
_VALUES = {
    "preset": {
        f"p{number}": name
        for number, name in enumerate(("superfast", "superfast", "veryfast", "medium", "slow", "slower", "veryslow"), 1)
    },
    "tune": {"hq": "none", "ll": "zerolatency", "ull": "zerolatency"},
    "cabac": {"cabac": "on", "ac": "on", "cavlc": "off", "vlc": "off"},
}
_IN_BITS = ("b", "maxrate", "bufsize")
_LISTS = ("x264_params", "x264opts", "warpenc_params")


def matrix_for(frame: Any, channels: str | None) -> Keywords:
    """YUV is not converted, so it keeps its own."""
    is_av_frame = hasattr(frame, "planes")
    return {} if (is_yuv(frame) if is_av_frame else channels in PACKINGS) else RGB_MATRIX


def codec_of(name: str | None) -> str:
    if name is not None and name not in _CODECS:
        raise ValueError(f"warpenc has no codec {name!r}: use one of {', '.join(_CODECS)}")
    return _CODECS[name or "h264"]


def keywords_of(codec: str | None, options: Mapping[str, object] | None) -> Keywords:
    """None stands for an option's default. Conflicts are settled as libx264 settles them."""
    keywords: Keywords = {"codec": codec_of(codec)}
    listed: Keywords = {}
    for given, value in (options or {}).items():
        name = given.removesuffix(":v").replace("-", "_")
        if value is None or (name == "movflags" and str(value).lstrip("+") == "faststart"):  # Every MP4 has that.
            continue
        if name in _LISTS:
            listed |= dict(map(_read_listed, filter(None, str(value).split(":"))))
        elif name in _IN_BITS:
            keywords[_KEYWORDS[name]] = _kilobits_of(given, value)
        elif name in ("c", "codec", "vcodec"):
            keywords["codec"] = codec_of(str(value))
        else:
            keyword = _keyword_of(given, name)
            keywords[keyword] = _VALUES.get(keyword, {}).get(str(value), value)
    keywords = {name: value for name, value in (keywords | listed).items() if value is not None}
    _read_lossless_names(keywords)
    rates = [name for name in ("crf", "qp", "bitrate") if name in keywords]
    for loser in rates[1:]:
        warn(f"{loser} {keywords.pop(loser)} is ignored, since {rates[0]} is given")
    return keywords


def options_of_arguments(arguments: Sequence[object]) -> dict[str, object]:
    """From a part of a command line, such as ["-crf", "18"]."""
    options: dict[str, object] = {}
    words = iter(map(str, arguments))
    for word in words:
        if not word.startswith("-") or (value := next(words, None)) is None:
            raise ValueError(f"warpenc cannot take {word!r}: give an encoder's options, each with its value")
        options[word[1:]] = value
    return options


def _read_lossless_names(keywords: Keywords) -> None:
    """NVENC asks for lossless by a tune or a preset, which beats any rate."""
    for name in ("tune", "preset"):
        if str(keywords.get(name)) in ("lossless", "losslesshp"):
            del keywords[name]
            for loser in ("crf", "qp"):
                if value := keywords.pop(loser, None):
                    warn(f"{loser} {value} is ignored, since the {name} is lossless")
            keywords["qp"] = 0


def _keyword_of(given: str, name: str) -> str:
    keyword = _KEYWORDS.get(name, name)
    if not is_setting(keyword):
        raise ValueError(f"the option {given!r} has no counterpart in warpenc: drop it")
    return keyword


def _read_listed(item: str) -> tuple[str, str]:
    """One of x264's keys, whose rates count kilobits as ours do."""
    key, has_value, value = item.partition("=")
    value = value if has_value else "1"
    if key.startswith("no-"):
        key, value = key[3:], "on" if value in ("0", "false", "no") else "off"
    return _keyword_of(key, key.replace("-", "_")), value


def _kilobits_of(name: str, value: object) -> str | None:
    rate = re.fullmatch(r"(\d+(?:\.\d*)?(?:e\+?\d+)?)([kKMG]?)", str(value))
    if not rate:
        raise ValueError(f"{name} {value!r} is not allowed: use bits, as in 2000000, '2000k' or '2M'")
    kilobits = Decimal(rate[1]).scaleb({"": -3, "M": 3, "G": 6}.get(rate[2], 0))
    return f"{kilobits:f}k" if kilobits else None
