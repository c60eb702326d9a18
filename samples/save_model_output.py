"""Saves what a video model gives: a batch of one, channels first, from -1 to 1, on the GPU. Needs PyTorch."""

import torch

import warpenc

FPS = 24
SAMPLE_RATE = 48_000


def generate(device: str, frames: int = 48) -> tuple[torch.Tensor, torch.Tensor]:
    """Stands in for the model: moving waves, and a tone."""
    channel, time, y, x = torch.meshgrid(
        *(torch.arange(n, device=device) for n in (3, frames, 480, 832)), indexing="ij"
    )
    video = torch.sin(x / 40 + time / 5 + channel) * torch.cos(y / 60 - channel)
    tone = 0.2 * torch.sin(torch.arange(frames * SAMPLE_RATE // FPS, device=device) * 0.05)
    return video.to(torch.bfloat16)[None], tone


video, waveform = generate("cuda" if torch.cuda.is_available() else "cpu")
warpenc.encode(
    video, "model.mp4", fps=FPS, crf=18, layout="BCTHW", value_range=(-1, 1), audio=waveform, sample_rate=SAMPLE_RATE
)
print("wrote model.mp4")
