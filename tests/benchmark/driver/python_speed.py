"""The Python package on CUDA tensors. It needs PyTorch, PyAV and warpenc installed."""

import io
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from statistics import median
from typing import Any

from driver.bench import Bench
from driver.clips import long_run_clips
from driver.tables import print_table
from driver.tensors import load_rgb
from driver.worker import Json

LIVE_SECONDS = 4
LIVE_FPS = 30


def _seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


class _Trials:
    def __init__(self) -> None:
        self.av, self.torch, self.warpenc = map(import_module, ("av", "torch", "warpenc"))

    def as_model_output(self, video: Any) -> Any:
        result = (video.permute(3, 0, 1, 2) / 127.5 - 1).to(self.torch.bfloat16).contiguous()
        self.torch.cuda.synchronize()
        return result

    def encode(self, video: Any) -> object:
        return self.warpenc.encode(video, fps=24, layout="CTHW", value_range=(-1, 1))

    def encode_with_x264(self, video: Any) -> None:
        frames = ((video + 1) * 127.5).clamp(0, 255).to(self.torch.uint8).permute(1, 2, 3, 0).contiguous().cpu().numpy()
        with self.av.open(io.BytesIO(), "w", "mp4") as container:
            stream = container.add_stream(
                "libx264", 24, width=frames.shape[2], height=frames.shape[1], thread_type="AUTO"
            )
            for frame in frames:
                container.mux(stream.encode(self.av.VideoFrame.from_ndarray(frame, format="rgb24")))
            container.mux(stream.encode(None))

    def one_clip(self, video: Any) -> Json:
        free = self.torch.cuda.mem_get_info()[0]
        figures = {"first call, ms": 1e3 * _seconds(lambda: self.encode(video))}
        figures["GPU memory kept, MB"] = (free - self.torch.cuda.mem_get_info()[0]) / 1e6
        figures["one clip, ms"] = 1e3 * median(_seconds(lambda: self.encode(video)) for _ in range(9))
        return figures | {"libx264, ms": 1e3 * median(_seconds(lambda: self.encode_with_x264(video)) for _ in range(3))}

    def beside_a_model(self, video: Any) -> Json:
        """The model is a chain of large matrix products on a stream of its own."""
        torch, products, running = self.torch, [0], True
        matrix = torch.randn(8192, 8192, device="cuda", dtype=torch.bfloat16)

        def model() -> None:
            with torch.cuda.stream(torch.cuda.Stream()):
                while running:
                    for _ in range(20):
                        matrix @ matrix
                    torch.cuda.current_stream().synchronize()
                    products[0] += 20

        def model_speed(meanwhile: Callable[[], object]) -> float:
            before = products[0]
            seconds = _seconds(meanwhile)
            return (products[0] - before) / seconds

        times: list[float] = []
        thread = threading.Thread(target=model)
        thread.start()
        try:
            time.sleep(0.5)
            alone = model_speed(lambda: time.sleep(1))
            beside = model_speed(lambda: times.extend(_seconds(lambda: self.encode(video)) for _ in range(15)))
        finally:
            running = False
            thread.join()
        return {
            "one clip beside a model, ms": 1e3 * median(times),
            "the model's speed meanwhile, %": 100 * beside / alone,
        }

    def live(self, video: Any, streams: int) -> Json:
        """A frame is late if its packet is not out when the next is due. The first second is for starting."""
        count, opened = LIVE_FPS * (1 + LIVE_SECONDS), threading.Barrier(streams)

        def stream(index: int) -> list[float]:
            delays = []
            with (
                self.torch.cuda.stream(self.torch.cuda.Stream()),
                self.warpenc.Encoder(fps=LIVE_FPS, preset="veryfast", tune="zerolatency") as encoder,
            ):
                encoder.encode(video[0])
                opened.wait()
                start = time.perf_counter() + index / streams / LIVE_FPS
                for frame in range(1, count):
                    time.sleep(max(0, start + frame / LIVE_FPS - time.perf_counter()))
                    phase = frame % (2 * len(video) - 2)
                    encoder.encode(video[min(phase, 2 * len(video) - 2 - phase)])
                    delays.append(time.perf_counter() - start - frame / LIVE_FPS)
            return delays[-LIVE_FPS * LIVE_SECONDS :]

        with ThreadPoolExecutor(streams) as pool:
            delays = [delay for each in pool.map(stream, range(streams)) for delay in each]
        return {
            f"{streams} live streams, late of {len(delays)} frames": sum(delay > 1 / LIVE_FPS for delay in delays),
            f"{streams} live streams, longest delay, ms": 1e3 * max(delays),
        }


def measure_python(bench: Bench) -> list[Json]:
    trials = _Trials()
    short = next((clip for clip in bench.clips if clip.name == "robot"), bench.clips[0])
    video = trials.as_model_output(load_rgb(short, "cuda"))
    figures = trials.one_clip(video) | trials.beside_a_model(video)
    figures |= trials.live(load_rgb(long_run_clips(bench.clips)[0], "cuda"), 32)
    print_table(
        f"Python: {short.name} as a bf16 CUDA tensor",
        ["Figure", "Value"],
        [[name, f"{value:,.1f}"] for name, value in figures.items()],
    )
    return [figures]
