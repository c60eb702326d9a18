"""Streams of HDR, and streams with messages that ffmpeg reads and cannot write."""

import re
from pathlib import Path

from media import reference

H264_SLICE = rb"\x00?\x00\x00\x01[\x01\x21\x41\x61\x25\x45\x65]"
BROWN = [0x80, 0x60, 0x40]  # Too dark for tone mapping to change.
MASTERED = "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(40000000,50):max-cll=4000,400"


def nal(header, payload):
    return b"\0\0\1" + bytes(header) + re.sub(rb"\0\0(?=[\0-\3])", b"\0\0\3", payload)


def sei(kind, payload):
    return nal([6], bytes([kind, len(payload)]) + payload + b"\x80")


def packed(*fields):
    """Pairs of a value and its bits, with trailing bits where they do not fill the last byte."""
    bits = "".join(f"{value:0{size}b}" for value, size in fields)
    bits += ("1" + "0" * 7)[: -len(bits) % 8]
    return int(bits, 2).to_bytes(len(bits) // 8, "big")


def exp_golomb(value):
    return value + 1, 2 * (value + 1).bit_length() - 1


def make_h264(name, messages, frames=6, rate="25", x264="pic-struct=0"):
    """`messages` gives a frame's SEI messages, as pairs of type and payload, in place of x264's."""
    source = f"-f lavfi -i testsrc2=size=64x48:rate={rate} -frames:v {frames}"
    plain = reference(f"{source} -c:v libx264 -bf 0 -x264-params {x264} -bsf:v filter_units=remove_types=6 -f h264 -")
    numbers = iter(range(frames))

    def before(found):
        return b"".join(sei(*message) for message in messages(next(numbers))) + found[0]

    Path(name).write_bytes(re.sub(H264_SLICE, before, plain.stdout))
    return name


def make_hdr(name, transfer="smpte2084", colour="0x806040", white_nits=203, x265="log-level=none"):
    """10-bit HEVC of one colour."""
    to_hdr = f"zscale=tin=bt709:pin=bt709:min=bt709:t={transfer}:p=bt2020:m=bt2020nc:npl={white_nits}"
    source = f"color={colour}:size=64x64,format=rgb24,scale=out_color_matrix=bt709,format=yuv444p"
    tags = f"-color_primaries bt2020 -color_trc {transfer} -colorspace bt2020nc"
    encoder = f"-c:v libx265 -preset ultrafast -x265-params lossless=1:{x265}"
    reference(f"-f lavfi -i {source} -frames:v 1 -vf {to_hdr},format=yuv420p10le {tags} {encoder} {name}")
    return name


def make_dolby_vision(name, profile):
    """Raw HEVC of profile 5 or 8, with an RPU that maps each plane by one straight line."""
    zero = exp_golomb(0)
    header = [(25, 8), (2, 6), (18, 11), (profile != 5, 4), (0, 4), (1, 1), (0, 3), exp_golomb(23), (1, 2)]
    header += [(profile == 5, 1), exp_golomb(2), exp_golomb(2), exp_golomb(4), (1, 6), (1, 1), (0, 1)]
    pivots = [zero] * 3 + [zero, (0, 10), (1023, 10)] * 3 + [zero] * 2
    lines = [zero, zero, (0, 1), zero, (0, 23), exp_golomb(1), (0, 23)] * 3
    display = [zero] * 3 + [(0, 384), (65535, 16), (0, 64), (12, 5), (1, 6), (62, 12), (3079, 12), (42, 10), zero]
    rpu = nal([62 << 1, 1], packed(*header, *pivots, *lines, *display) + b"\1\1\1\1\x80")
    Path(name).write_bytes(Path(make_hdr(name)).read_bytes() + rpu)
    return name


def make_green(name, matrix, levels):
    """Of 32, 192 and 64."""
    graph = f"color=0x20c040:size=64x48,format=rgb24,scale=out_color_matrix={matrix}:out_range={levels},format=yuv420p"
    reference(f"-f lavfi -i {graph} -frames:v 2 -colorspace {matrix} -color_range {levels} -qp 1 {name}")
    return name
