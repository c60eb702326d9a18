"""The perceptual measures. They need PyTorch, vmaf-torch and cvvdp, and are slow without a GPU."""

import subprocess
from pathlib import Path
from typing import Any

import pycvvdp
import torch
from torch.nn import functional
from vmaf_torch import VMAF

from driver.clips import Clip
from driver.worker import Json

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
FRAMES_AT_ONCE = 16
CVVDP_GIGABYTES = 8  # It would take all that is free, and leave none for the encoder.
WORST_SHARE = 0.1
# From Y, Cb and Cr to R, G and B.
BT709 = ((1, 0, 1.5748), (1, -0.187324, -0.468124), (1, 1.8556, 0))


def _detail(luma: Any) -> float:
    """The mean size of what a 3x3 blur removes."""
    return float((luma[..., 1:-1, 1:-1] - functional.avg_pool2d(luma, 3, 1)).abs().mean())


class Viewer:
    """Scores streams against one clip."""

    def __init__(self, clip: Clip, ffmpeg: str) -> None:
        torch.set_grad_enabled(False)
        torch.backends.cudnn.allow_tf32 = False
        self._clip = clip
        self._ffmpeg = ffmpeg
        self._vmaf = VMAF(NEG=True, clip_score=True).to(DEVICE)
        self._cvvdp = pycvvdp.cvvdp(display_name="standard_fhd", device=DEVICE, quiet=True, gpu_mem=CVVDP_GIGABYTES)
        self._luma, self._rgb = self._decode(clip.path)
        self._motion = self._vmaf.compute_motion2(self._luma)

    def score(self, stream: Path) -> Json:
        luma, rgb = self._decode(stream)
        vmaf = self._vmaf
        parts = zip(*(each.split(FRAMES_AT_ONCE) for each in (self._luma, luma, self._motion)), strict=True)
        frames = torch.cat(
            [
                vmaf.predict(vmaf.compute_adm_score(a, b), motion, vmaf.compute_vif_features(a, b))
                for a, b, motion in parts
            ]
        ).flatten()
        jod, _ = self._cvvdp.predict(rgb, self._rgb, dim_order="FCHW", frames_per_second=self._clip.fps)
        return {
            "vmaf": float(frames.mean()),
            "worst_vmaf": float(frames.sort().values[: max(round(WORST_SHARE * len(frames)), 1)].mean()),
            "cvvdp": float(jod),
            "detail": 100 * _detail(luma) / _detail(self._luma),
        }

    def _decode(self, path: Path) -> tuple[Any, Any]:
        """Luma from 0 to 255, and RGB from 0 to 1."""
        width, height = self._clip.width, self._clip.height
        command = [
            self._ffmpeg,
            "-nostdin",
            "-v",
            "error",
            "-i",
            str(path),
            "-fps_mode",
            "passthrough",
            "-f",
            "rawvideo",
            "-",
        ]
        data = bytearray(subprocess.run(command, capture_output=True, check=True).stdout)
        frames = torch.frombuffer(data, dtype=torch.uint8).to(DEVICE).view(self._clip.frames, -1)
        luma = frames[:, : width * height].reshape(-1, 1, height, width).float()
        chroma = frames[:, width * height :].reshape(-1, 2, height // 2, width // 2).float()
        planes = torch.cat(
            [(luma - 16) / 219, functional.interpolate((chroma - 128) / 224, scale_factor=2, mode="bilinear")], 1
        )
        return luma, torch.einsum("cp,fphw->fchw", torch.tensor(BT709, device=DEVICE), planes).clamp_(0, 1)
