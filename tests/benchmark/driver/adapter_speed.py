"""Each adapter beside the line that it replaces, from the short clip in GPU memory to the finished file."""

import asyncio
import importlib.util
import subprocess
import sys
import time
from collections.abc import Callable
from fractions import Fraction
from importlib import import_module
from statistics import median
from typing import Any

from driver.bench import Bench
from driver.clips import short_run_clip
from driver.made_clips import ffmpeg_program
from driver.tables import number, print_table
from driver.tensors import load_rgb
from driver.worker import Json

FPS = 24


class _Lines:
    """Each method writes the clip: with `ours` through the adapter, and otherwise as the library's users do."""

    def __init__(self, bench: Bench, video: Any) -> None:
        self._video = video
        self._floats = (video.permute(0, 3, 1, 2) / 255).contiguous()
        self._planes = video.permute(0, 3, 1, 2).contiguous()
        self._path = str(bench.scratch / "adapter.mp4")
        self._ffmpeg = ffmpeg_program(bench.programs)

    def _frames(self, ours: bool) -> Any:
        return self._video if ours else self._video.cpu().numpy()

    def _program(self, ours: bool) -> tuple[str, str]:
        if not ours:
            return import_module("imageio_ffmpeg").get_ffmpeg_exe(), "libx264"
        return self._ffmpeg, "h264_warpenc"

    def has_our_ffmpeg(self) -> bool:
        return b"h264_warpenc" in subprocess.check_output([self._ffmpeg, "-hide_banner", "-encoders"])

    def imwrite(self, ours: bool) -> None:
        import_module("warpenc.imageio")
        plugin = "warpenc" if ours else None
        import_module("imageio.v3").imwrite(self._path, self._frames(ours), fps=FPS, plugin=plugin)

    def get_writer(self, ours: bool) -> None:
        import_module("warpenc.imageio")
        with import_module("imageio.v2").get_writer(self._path, "warpenc" if ours else None, fps=FPS) as writer:
            for frame in self._frames(ours):
                writer.append_data(frame)

    def export_to_video(self, ours: bool) -> None:
        frames = self._floats if ours else self._floats.cpu().permute(0, 2, 3, 1).numpy()
        import_module("warpenc.diffusers" if ours else "diffusers.utils").export_to_video(frames, self._path, FPS)

    def pyav(self, ours: bool) -> None:
        av, size = import_module("av"), {"width": self._video.shape[2], "height": self._video.shape[1]}
        with av.open(self._path, "w") as container:
            add_stream = import_module("warpenc.av").add_stream if ours else type(container).add_stream
            stream = add_stream(container, "libx264", FPS, **size)
            for frame in self._frames(ours):
                container.mux(stream.encode(frame if ours else av.VideoFrame.from_ndarray(frame, format="rgb24")))
            container.mux(stream.encode())

    def torchcodec(self, ours: bool) -> None:
        encoder = import_module("warpenc.torchcodec" if ours else "torchcodec.encoders").VideoEncoder
        encoder(self._planes if ours else self._planes.cpu(), frame_rate=FPS).to_file(self._path, codec="libx264")

    def write_video(self, ours: bool) -> None:
        # The last torchvision with write_video is built for an older PyTorch, so its top module is not run.
        if "torchvision" not in sys.modules and (spec := importlib.util.find_spec("torchvision")):
            sys.modules["torchvision"] = importlib.util.module_from_spec(spec)
        import_module("warpenc.torchvision" if ours else "torchvision.io.video").write_video(
            self._path, self._video, FPS
        )

    def aiortc(self, ours: bool) -> None:
        """To RTP payloads, with each frame given as soon as the last is out."""
        aiortc, av, frames = import_module("aiortc"), import_module("av"), enumerate(self._video)
        encoder = import_module("aiortc.codecs.h264").H264Encoder()
        config = import_module("aiortc.codecs.base").EncoderConfig(max_payload_size=1200)

        async def next_frame(_: object) -> Any:
            index, frame = next(frames)
            if not ours:
                frame = av.VideoFrame.from_ndarray(frame.cpu().numpy(), format="rgb24")
                frame.pts, frame.time_base = index, Fraction(1, FPS)
            return frame

        async def send() -> None:
            track = type("Source", (aiortc.VideoStreamTrack,), {"recv": next_frame})()
            connection = aiortc.RTCPeerConnection(aiortc.RTCConfiguration(iceServers=[]))
            track = import_module("warpenc.aiortc").add_track(connection, track) if ours else track
            for _ in self._video:
                (encoder.pack if ours else encoder.encode)(await track.recv(), config=config)
            track.stop()
            await connection.close()

        asyncio.run(send())

    def pipe(self, ours: bool) -> None:
        (program, codec), size = self._program(ours), f"{self._video.shape[2]}x{self._video.shape[1]}"
        source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", size, "-r", str(FPS), "-i", "-"]
        command = [program, "-y", "-v", "error", *source, "-c:v", codec, "-pix_fmt", "yuv420p", self._path]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
            assert process.stdin
            process.stdin.write(self._frames(False))
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)

    def moviepy(self, ours: bool) -> None:
        program, codec = self._program(ours)
        vars(import_module("moviepy.video.io.ffmpeg_writer"))["FFMPEG_BINARY"] = program
        clip = import_module("moviepy").ImageSequenceClip(list(self._frames(False)), fps=FPS)
        clip.write_videofile(self._path, codec=codec, logger=None)


def _milliseconds(line: Callable[[bool], None], ours: bool, runs: int) -> float:
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        line(ours)
        times.append(time.perf_counter() - start)
    return 1e3 * median(times[1:])  # The first warms the process.


def measure_adapters(bench: Bench) -> list[Json]:
    clip, runs = short_run_clip(bench.clips), bench.options.runs
    lines = _Lines(bench, load_rgb(clip, "cpu" if bench.gpu is None else f"cuda:{bench.gpu}"))
    names = ["imwrite", "get_writer", "export_to_video", "pyav", "torchcodec", "write_video", "aiortc"]
    if lines.has_our_ffmpeg():
        names += ["pipe", "moviepy"]
    else:
        print("pipe and moviepy are left out: FFMPEG names no program with h264_warpenc")
    results: list[Json] = []
    for name in names:
        result: Json = {"adapter": name, "before_ms": None, "after_ms": None, "times": None}
        results.append(result)
        try:
            result["after_ms"] = _milliseconds(getattr(lines, name), True, runs)
            result["before_ms"] = _milliseconds(getattr(lines, name), False, runs)
            result["times"] = result["before_ms"] / result["after_ms"]
        except ModuleNotFoundError as error:
            print(f"{name} is not measured: {error}")
        except Exception as error:  # Of any library. The other rows are still wanted.
            bench.fail(f"{name}: {error!r}")
    rows = [[r["adapter"], *(number(r[key], "{:,.1f}") for key in ("before_ms", "after_ms", "times"))] for r in results]
    print_table(f"Adapters: {clip.frames} frames of {clip.name}", ["Line", "Before, ms", "After, ms", "Times"], rows)
    return results
