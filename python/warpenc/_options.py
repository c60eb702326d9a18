"""The keywords that all entry points share, and their form as the library's settings."""

import difflib
import numbers
import os
import re
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Literal, TypedDict

from warpenc import _native

Ratio = float | Fraction | str


class Options(TypedDict, total=False):
    """How to read the frames, and then every setting of the library, with `_` for `-` and `dct8x8` for `8x8dct`.

    Attributes:
        layout: The axes, from T (time), H, W, C (channels) and B (a batch of one), as in "THWC" or "CTHW". It is
            inferred where the shape has only one reading.
        channels: Their order. The default is "rgb". A fourth channel is ignored, and a lone one is grey.
            "nv12", "i420", "p010" and "i010" are YUV, in arrays of (H * 3 / 2, W) or (T, H * 3 / 2, W).
        value_range: Black and white. The default is (0, 255) for uint8, (0, 65535) for uint16, and (0, 1) for bool and
            floats. Values outside are clamped, and NaN is black. Without it, floats that lie far outside 0 to 1 are an
            error. In a lossless stream the default keeps the numbers as they are, and values outside are an error.
        codec: "h264", the default, or "mpeg4" for MPEG-4 Part 2.
        fps: Frames per second. The default is 25.
        crf: Quality, from 1 to 51. Lower is better, and the default is 23. 0 is lossless, for grey integers and YUV.
        output_depth: 8, the default, or 10, which keeps HDR and does not band, but which fewer players take.
        preset: From "ultrafast" to "veryslow". The default is "medium".
        bitrate: In kb/s, or as in "5M" or "800k", in place of `crf`. A number that can only have been meant as bits
            is an error.
        g: FFmpeg's name for `keyint`.
        pix_fmt: Of the stream, which is always 4:2:0: "yuv420p" or "nv12", "yuvj420p" for full range, "yuv420p10le"
            or "p010le" for 10 bits, or for grey frames in full range "gray" or "gray10le".
        device: For frames in host memory: "auto", "cpu", "cuda" or "cuda:N".
    """

    layout: str | None
    channels: Literal["rgb", "bgr", "rgba", "bgra", "grey", "gray", "nv12", "i420", "p010", "i010"] | None
    value_range: tuple[float, float] | None

    g: int | str
    pix_fmt: (
        Literal[
            "yuv420p", "nv12", "yuvj420p", "yuv420p10le", "yuv420p10", "p010le", "p010", "gray", "gray10le", "gray10"
        ]
        | None
    )

    codec: Literal["h264", "mpeg4"]
    width: int
    height: int
    fps: Ratio
    timebase: Ratio
    sar: Ratio
    rgb: bool
    input_color: str
    colorprim: str | int
    transfer: str | int
    colormatrix: str | int
    range: str
    chromaloc: str | int
    output_depth: int
    keep_color: bool
    mastering_display: str
    cll: str | tuple[int, int]
    timecodes: bool
    crop: str | tuple[int, int, int, int]
    scale: bool
    denoise: bool | int
    preset: str
    tune: str
    crf: float
    qp: int
    bitrate: float | str
    vbv_maxrate: float | str
    vbv_bufsize: float | str
    vbv_init: float | str
    nal_hrd: str
    filler: bool
    qpmin: int
    qpmax: int
    pass_: int
    pass_file: str | os.PathLike[str]
    aq_strength: float
    psy_rd: float | str
    chroma_qp_offset: int
    temporal_filter: bool
    mbtree: bool
    rc_lookahead: int
    keyint: int | str
    min_keyint: int | str
    scenecut: int | str
    intra_refresh: bool
    bframes: int
    b_pyramid: str
    b_adapt: int
    ref: int
    weightp: int
    weightb: bool
    cabac: bool
    dct8x8: bool
    deblock: bool | str | tuple[int, int]
    slices: int | str
    slice_max_size: int
    aud: bool
    qpel: bool
    mpeg_quant: bool
    profile: str
    level: str | float
    device: str
    threads: int | str
    recon: bool
    psnr: bool
    timing: bool


_OWN_KEYWORDS = ("layout", "channels", "value_range", "pix_fmt")
_KEYS = {key.replace("-", "_"): key for key in _native.setting_keys()} | {"dct8x8": "8x8dct", "pass_": "pass"}
_KEYS["g"] = "keyint"
_RATE_KEYS = ("bitrate", "vbv-maxrate", "vbv-bufsize")
_PIXEL_FORMATS = dict.fromkeys(("yuv420p", "nv12", "yuvj420p", "gray"), 8)  # To their depths.
_PIXEL_FORMATS |= dict.fromkeys(("yuv420p10le", "yuv420p10", "p010le", "p010", "gray10le", "gray10"), 10)
_LARGEST_DENOMINATOR = 1_000_000


def text_of(key: str, value: object) -> str:
    if isinstance(value, bool):
        return ("on" if value else "off") if key in ("deblock", "denoise") else str(int(value))
    if isinstance(value, numbers.Real) and key in ("fps", "timebase", "sar") and 0 < float(value) < 1e9:
        return str(
            value if isinstance(value, Fraction) else Fraction(float(value)).limit_denominator(_LARGEST_DENOMINATOR)
        )
    if isinstance(value, numbers.Real):
        return f"{float(value):.9f}".rstrip("0").removesuffix(".")
    if isinstance(value, tuple | list):
        return ":".join(map(str, value))
    if key in _RATE_KEYS and (rate := re.fullmatch(r"(\d+(?:\.\d+)?)([KM])", str(value))):
        return f"{Decimal(rate[1]).scaleb(3 if rate[2] == 'M' else 0):f}k"
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)


def is_setting(name: str) -> bool:
    return name in _KEYS or name == "pix_fmt"


def settings_of(options: Mapping[str, object]) -> dict[str, str]:
    """Checks each value on its own. None stands for the default."""
    for name in options.keys() - _KEYS.keys() - set(_OWN_KEYWORDS):
        close = difflib.get_close_matches(name, [*_KEYS, *_OWN_KEYWORDS], 1)
        advice = f"did you mean {close[0]!r}?" if close else "warpenc.Options lists them"
        raise TypeError(f"{name!r} is not an option: {advice}")
    if options.get("g") is not None and options.get("keyint") is not None:
        raise ValueError("g is another name for keyint: give only one")
    settings = {
        _KEYS[name]: text_of(_KEYS[name], value)
        for name, value in options.items()
        if name in _KEYS and value is not None
    }
    _native.check_values(settings)
    pix_fmt = options.get("pix_fmt")
    return _settings_of_format(str(pix_fmt), settings.get("output-depth")) | settings if pix_fmt else settings


def _settings_of_format(pix_fmt: str, chosen_depth: str | None) -> dict[str, str]:
    """A format of 8 bits yields to a chosen depth, since much code names yuv420p only to get 4:2:0."""
    if pix_fmt not in _PIXEL_FORMATS:
        raise ValueError(
            f"pix_fmt {pix_fmt!r} is not allowed: the stream is 4:2:0, so use {', '.join(_PIXEL_FORMATS)}. "
            "The frames are described by channels"
        )
    if _PIXEL_FORMATS[pix_fmt] > int(chosen_depth or 10):
        raise ValueError(f"pix_fmt {pix_fmt!r} and output_depth {chosen_depth} contradict each other: drop one")
    full_range = {"range": "full"} if pix_fmt.startswith(("yuvj", "gray")) else {}
    return {"output-depth": str(_PIXEL_FORMATS[pix_fmt])} | full_range


def ratio_of(text: str) -> Fraction:
    """Of a setting that has been checked."""
    return Fraction(text.replace(":", "/"))
