"""Clips as PyTorch's tensors."""

from importlib import import_module
from typing import Any

from driver.clips import FRAME_MARK, Clip

# From limited-range Y, Cb and Cr, less their offsets, to R, G and B.
BT709 = [[1.164, 0, 1.793], [1.164, -0.213, -0.533], [1.164, 2.112, 0]]


def load_rgb(clip: Clip, device: str, size: tuple[int, int] | None = None, most_frames: int | None = None) -> Any:
    """As THWC bytes, scaled to this width and height."""
    torch = import_module("torch")
    width, height = size or (clip.width, clip.height)
    matrix, offsets = (torch.tensor(values, device=device) for values in (BT709, [16, 128, 128]))

    def scaled(planes: Any) -> Any:
        return torch.nn.functional.interpolate(planes[None], (height, width), mode="bicubic", antialias=True)[0]

    frames = []
    with clip.path.open("rb") as file:
        file.seek(len(clip.header))
        for _ in range(min(clip.frames, most_frames or clip.frames)):
            record = torch.frombuffer(bytearray(file.read(clip.record_bytes)), dtype=torch.uint8)
            samples, area = record[len(FRAME_MARK) :].to(device).float(), clip.width * clip.height
            luma = scaled(samples[:area].view(1, clip.height, clip.width))
            chroma = scaled(samples[area:].view(2, clip.height // 2, clip.width // 2))
            rgb = (torch.cat([luma, chroma]).permute(1, 2, 0) - offsets) @ matrix.T
            frames.append(rgb.round().clamp(0, 255).to(torch.uint8))
    return torch.stack(frames)
