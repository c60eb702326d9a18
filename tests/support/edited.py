"""Inputs that ffmpeg cannot write, made by editing those that it can."""

import struct
import zlib
from pathlib import Path

from media import reference

# The colorants under D50 of Display P3 and of sRGB, and the parameters of the curve that both have.
DISPLAY_P3 = ((0.51512, 0.24120, -0.00105), (0.29198, 0.69225, 0.04189), (0.15710, 0.06657, 0.78407))
SRGB = ((0.43607, 0.22249, 0.01392), (0.38515, 0.71687, 0.09708), (0.14307, 0.06061, 0.71410))
SRGB_CURVE = (2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)


def join(name: str, *parts: str) -> str:
    Path(name).write_bytes(b"".join(Path(part).read_bytes() for part in parts))
    return name


def colours(name: str, more: str = "") -> list[list[int]]:
    """The mean of each frame as a player shows it, after the filters in `more`, which end in a comma."""
    graph = f"scale=flags=accurate_rnd+full_chroma_int,format=gbrp,{more}scale=1:1:flags=area,format=rgb24"
    data = reference(f"-i {name} -an -vf {graph} -fps_mode passthrough -f rawvideo -").stdout
    return [list(data[at : at + 3]) for at in range(0, len(data), 3)]


def add_png_chunk(name: str, kind: bytes, data: bytes) -> None:
    image, header_end = Path(name).read_bytes(), 33
    chunk = struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
    Path(name).write_bytes(image[:header_end] + chunk + image[header_end:])


def add_jpeg_segment(name: str, marker: int, data: bytes) -> None:
    image = Path(name).read_bytes()
    Path(name).write_bytes(image[:2] + struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data + image[2:])


def exif(orientation: int) -> bytes:
    return b"MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 274, 3, 1, orientation, 0, 0)


def icc_profile(colorants: tuple[tuple[float, ...], ...], curve: bytes | None = None) -> bytes:
    def fixed(values: tuple[float, ...]) -> bytes:
        return b"".join(struct.pack(">i", round(value * 65536)) for value in values)

    tags = {b"desc": b"desc" + struct.pack(">4xI", 8) + b"Example\0"}
    for letter, colorant in zip((b"r", b"g", b"b"), colorants, strict=False):
        tags[letter + b"XYZ"] = b"XYZ " + bytes(4) + fixed(colorant)
        tags[letter + b"TRC"] = curve or b"para" + struct.pack(">4xH2x", 3) + fixed(SRGB_CURVE)
    table, data = struct.pack(">I", len(tags)), b""
    for name, value in tags.items():
        table += name + struct.pack(">II", 132 + 12 * len(tags) + len(data), len(value))
        data += value
    return struct.pack(">I8x12s12x4s88x", 128 + len(table + data), b"mntrRGB XYZ ", b"acsp") + table + data


def add_to_sample_entry(name: str, kind: bytes, body: bytes) -> None:
    """Of an MP4 or MOV file with one H.264 track and its index at the end."""
    data, box = bytearray(Path(name).read_bytes()), struct.pack(">I", len(body) + 8) + kind + body
    at = data.rindex(b"moov")
    for parent in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        at = data.index(parent, at)
        size = int.from_bytes(data[at - 4 : at], "big")
        data[at - 4 : at] = struct.pack(">I", size + len(box))
    data[at - 4 + size : at - 4 + size] = box
    Path(name).write_bytes(data)


def add_sei(name: str, messages: list[tuple[int, bytes]]) -> None:
    """One for each frame of a bare H.264 stream with delimiters, as far as they go."""
    delimiter = b"\0\0\0\1\x09"
    units = Path(name).read_bytes().split(delimiter)[1:]
    for at, (kind, payload) in enumerate(messages):
        units[at] = units[at][:1] + b"\0\0\1\6" + bytes([kind, len(payload)]) + payload + b"\x80" + units[at][1:]
    Path(name).write_bytes(delimiter + delimiter.join(units))
