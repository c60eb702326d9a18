"""Frames that are 4:2:0 already: packed tensors, and PyAV's frames."""

from __future__ import annotations

import ctypes
from typing import Any, NamedTuple

from warpenc import _native
from warpenc._errors import DeviceError

_I420, _NV12, _I010, _P010 = range(4)  # As `warpenc_format`.
PACKINGS = {"i420": (_I420, "uint8"), "nv12": (_NV12, "uint8"), "i010": (_I010, "uint16"), "p010": (_P010, "uint16")}
_AV_FORMATS = {
    "yuv420p": _I420,
    "yuvj420p": _I420,
    "nv12": _NV12,
    "yuv420p10le": _I010,
    "p010le": _P010,
    "p016le": _P010,
}

# Primaries, transfer, matrix and range, by FFmpeg's numbers.
Colour = tuple[int, int, int, int]
UNTAGGED: Colour = (2, 2, 2, 0)
_FULL_RANGE = 2
_HDR_TRANSFERS = (16, 18)

# The mastering display and the light levels, each as FFmpeg's struct or empty.
Hdr = tuple[bytes, bytes]
NO_HDR: Hdr = (b"", b"")


class Yuv(NamedTuple):
    planes: list[tuple[_native.Tensor, int, int, int]]  # In bytes: each one's place, pitch and step to the next frame.
    format: int
    length: int  # In frames.
    size: tuple[int, int]
    colour: Colour = UNTAGGED
    hdr: Hdr = NO_HDR

    @property
    def depth(self) -> int:
        return 10 if self.format in (_I010, _P010) else 8


def of_packed(tensor: _native.Tensor, packing: str) -> Yuv:
    """The chroma's rows lie below the luma's, as OpenCV, PyAV and NVIDIA's decoders give them."""
    format_, dtype = PACKINGS[packing]
    if tensor.dtype != dtype:
        raise TypeError(f"{packing} frames cannot be {tensor.dtype}: use {dtype}")
    shape = tensor.shape
    if len(shape) not in (2, 3) or shape[-2] % 3 or shape[-1] % 2 or 0 in shape[-2:]:
        raise ValueError(
            f"the shape {tuple(shape)} does not fit {packing}: use (H * 3 / 2, W) or (T, H * 3 / 2, W), with even sides"
        )
    (count, rows, width), (frame_stride, pitch, sample_stride) = [1, *shape][-3:], [0, *tensor.strides][-3:]
    height, sample_bytes, is_planar = rows * 2 // 3, 1 if dtype == "uint8" else 2, format_ in (_I420, _I010)
    if sample_stride != sample_bytes or (is_planar and pitch != width * sample_bytes):
        raise ValueError(
            f"{packing} frames cannot have gaps in {'them' if is_planar else 'a row'}: make them contiguous"
        )
    luma = height * pitch
    places = [(0, pitch), *([(luma, pitch // 2), (luma * 5 // 4, pitch // 2)] if is_planar else [(luma, pitch)])]
    return Yuv([(tensor, *place, frame_stride) for place in places], format_, count, (width, height))


def is_yuv(frame: Any) -> bool:
    """Of a PyAV frame. Odd sides are left to RGB, which alone can repeat the edge."""
    form = frame.format
    has_chroma = len(form.components) >= 3 and not form.is_rgb and not form.name.startswith("xyz")
    return form.name == "cuda" or (has_chroma and frame.width % 2 == frame.height % 2 == 0)


def of_av_frame(frame: Any) -> tuple[Yuv, int | None]:
    """With the GPU that holds it."""
    name, gpu = frame.format.name, None
    primaries, transfer = getattr(frame, "color_primaries", 2), getattr(frame, "color_trc", 2)  # PyAV 15 has neither.
    colour = (int(primaries), int(transfer), int(frame.colorspace), int(frame.color_range))
    hdr = _hdr_of(frame) if transfer in _HDR_TRANSFERS else NO_HDR
    if name.startswith("yuvj"):
        colour = (*colour[:3], _FULL_RANGE)
    if name == "cuda":
        name, gpu = frame.sw_format.name, frame.planes[0].__dlpack_device__()[1]
        if name not in _AV_FORMATS:
            raise TypeError(f"cannot read a CUDA frame of {name}: use nv12 or p010le, or decode to the host")
    elif name not in _AV_FORMATS:
        name = (
            "yuvj420p"
            if name.startswith("yuvj")
            else "yuv420p10le"
            if frame.format.components[0].bits > 8
            else "yuv420p"
        )
        frame = frame.reformat(format=name)
    planes = []
    for plane in frame.planes:
        pitch = plane.line_size  # Where it is negative, the buffer starts with the last row.
        tensor = _native.Tensor(memoryview(plane) if gpu is None else plane.__dlpack__())
        planes.append((tensor, max(0, -pitch) * (plane.height - 1), pitch, 0))
    known = (colour[0] or 2, colour[1] or 2, colour[2] or 2, colour[3])  # None of the three can be 0 in 4:2:0.
    return Yuv(planes, _AV_FORMATS[name], 1, (frame.width, frame.height), known, hdr), gpu


def _hdr_of(frame: Any) -> Hdr:
    display, levels = map(frame.side_data.get, ("MASTERING_DISPLAY_METADATA", "CONTENT_LIGHT_LEVEL"))
    return b"" if display is None else bytes(display), b"" if levels is None else bytes(levels)


def input_color_of(colour: Colour) -> str:
    return ":".join([*map(str, colour[:3]), ("undef", "limited", "full")[colour[3]]])


def wait_for_reads(gpu: int) -> None:
    """Of frames whose framework has no stream that we know. The library reads them on the legacy default stream."""
    driver, device, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_int(), ctypes.c_void_p()
    status = driver.cuDeviceGet(ctypes.byref(device), gpu) or driver.cuDevicePrimaryCtxRetain(
        ctypes.byref(context), device
    )
    if not status:
        driver.cuCtxPushCurrent_v2(context)
        try:
            status = driver.cuStreamSynchronize(None)
        finally:
            driver.cuCtxPopCurrent_v2(ctypes.byref(context))
            driver.cuDevicePrimaryCtxRelease_v2(device)
    if status:
        raise DeviceError(f"cannot wait for cuda:{gpu} to read the frames: CUDA's error is {status}")
