"""Makes inputs and reads outputs with the ffmpeg and ffprobe on PATH."""

import array
import json
import re
import subprocess


def reference(arguments):
    command = ["ffmpeg", "-nostdin", "-hide_banner", "-y", *arguments.split()]
    return subprocess.run(command, capture_output=True, check=True)


def make_clip(name="in.y4m", frames=24, size="128x96", rate="24", more=""):
    reference(f"-f lavfi -i testsrc2=size={size}:rate={rate} -frames:v {frames} -pix_fmt yuv420p {more} {name}")
    return name


def make_movie(name, more="", seconds=3):
    """With a flash and a click at 2 s."""
    video = f"-f lavfi -i testsrc2=size=64x48:rate=25:d={seconds},drawbox=color=white:thickness=fill:enable='eq(n,50)'"
    reference(f"{video} -f lavfi -i aevalsrc='0.9*between(t,2,2.002)':s=44100:d={seconds} {more} {name}")
    return name


def describe(name, *more):
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_streams", "-show_format", "-show_chapters", *more, name]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def codecs(name):
    return [stream["codec_name"] for stream in describe(name)["streams"] if stream["codec_type"] != "data"]


def probe(name):
    """The video stream, with its packets."""
    found = describe(name, "-show_packets", "-select_streams", "v")
    return found["streams"][0] | {"packets": found["packets"]}


def times(name):
    return sorted(float(packet["pts_time"]) for packet in probe(name)["packets"] if "D" not in packet["flags"])


def flash_and_click(name):
    """When the brightest frame and the loudest sample come, in seconds."""
    brightness = reference(f"-i {name} -an -vf scale=1:1,format=gray -fps_mode passthrough -f rawvideo -").stdout
    graph = "aresample=8000:async=1:first_pts=0"
    sound = array.array("h", reference(f"-i {name} -af {graph} -ac 1 -f s16le -").stdout)
    start = float(describe(name)["format"]["start_time"])
    return times(name)[brightness.index(max(brightness))] - start, sound.index(max(sound)) / 8000


def pictures(name):
    """The hash of each decoded frame. The decoder must have no complaint."""
    result = reference(f"-v error -i {name} -an -fps_mode passthrough -f framemd5 -")
    assert not result.stderr
    return [line.split()[-1] for line in result.stdout.splitlines() if not line.startswith(b"#")]


def keyframes(name):
    packets = sorted(probe(name)["packets"], key=lambda packet: packet["pts"])
    return [index for index, packet in enumerate(packets) if "K" in packet["flags"]]


def video_bytes(name):
    return sum(int(packet["size"]) for packet in probe(name)["packets"])


def psnr(name, source, crop="null"):
    graph = f"[0]{crop},settb=1,setpts=N[a];[1]{crop},settb=1,setpts=N[b];[a][b]psnr"
    return float(re.search(rb"PSNR y:([\d.]+)", reference(f"-i {name} -i {source} -lavfi {graph} -f null -").stderr)[1])


def syntax(name, element):
    """Every value of a syntax element in the stream's headers."""
    trace = reference(f"-i {name} -c copy -bsf:v trace_headers -f null -").stderr.decode()
    return [int(value) for value in re.findall(rf" {re.escape(element)} +[01]+ = (-?\d+)", trace)]


def colour_tags(name):
    return [probe(name).get(key) for key in ("color_primaries", "color_transfer", "color_space", "color_range")]


def side_data(name, kind):
    """For each frame, its side data whose type has these words, or None."""
    frames = describe(name, "-show_frames", "-select_streams", "v")["frames"]
    return [
        next((data for data in f.get("side_data_list", []) if kind in data["side_data_type"]), None) for f in frames
    ]


def numbered_clip(name, frames, rate, more=""):
    """Each frame is flat, with a luma of 16 and twice its number."""
    lossless = "" if name.endswith(".y4m") else "-c:v libx264 -qp 0"
    source = f"color=size=32x32:rate={rate},format=yuv420p,geq=16+2*N:128:128"
    reference(f"-f lavfi -i {source} -frames:v {frames} {lossless} {more} {name}")
    return name


def numbers(name):
    """Those of the frames of a numbered clip."""
    samples = reference(f"-i {name} -an -fps_mode passthrough -f rawvideo -").stdout
    return [round((luma - 16) / 2) for luma in samples[:: 32 * 32 * 3 // 2]]
