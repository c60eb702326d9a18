"""Two nodes for ComfyUI that save an MP4 with warpenc. Copy this file into ComfyUI/custom_nodes/.

As with ComfyUI's own node, the prompt and the workflow are stored in the file, unless it runs with --disable-metadata.
"""

import json
from fractions import Fraction
from pathlib import Path
from typing import Any

import folder_paths
from comfy.cli_args import args

import warpenc

SAVING_INPUTS = {
    "filename_prefix": ("STRING", {"default": "video/ComfyUI"}),
    "crf": ("FLOAT", {"default": 23.0, "min": 1.0, "max": 51.0, "step": 0.5, "tooltip": "Lower is better and larger."}),
}
DEPTH_TIP = "10 bits keep gradients smooth, but Firefox and iOS cannot play them."
DEPTH_INPUT = {"bit_depth": ("INT", {"default": 8, "min": 8, "max": 10, "step": 2, "tooltip": DEPTH_TIP})}
HIDDEN_INPUTS = {"prompt": "PROMPT", "extra_pnginfo": "EXTRA_PNGINFO"}


class SaveImages:
    """Takes the frames straight from VAE Decode. Those on a GPU stay there."""

    CATEGORY = "image/video"
    FUNCTION = "save"
    OUTPUT_NODE = True
    RETURN_TYPES = ()

    @classmethod
    def INPUT_TYPES(cls) -> dict[str, Any]:  # noqa: N802
        frames = {"images": ("IMAGE",), "fps": ("FLOAT", {"default": 24.0, "min": 0.01, "max": 1000.0, "step": 0.01})}
        optional = {"audio": ("AUDIO",)} | DEPTH_INPUT
        return {"required": frames | SAVING_INPUTS, "optional": optional, "hidden": HIDDEN_INPUTS}

    def save(
        self,
        images: Any,
        fps: float | Fraction,
        filename_prefix: str,
        crf: float,
        audio: dict[str, Any] | None = None,
        bit_depth: int = 8,
        prompt: object = None,
        extra_pnginfo: dict[str, object] | None = None,
    ) -> dict[str, Any]:
        folder, stem, counter, subfolder, _ = folder_paths.get_save_image_path(
            filename_prefix, folder_paths.get_output_directory(), images.shape[2], images.shape[1]
        )
        name = f"{stem}_{counter:05}_.mp4"
        tags = {} if args.disable_metadata else (extra_pnginfo or {}) | {"prompt": prompt}
        warpenc.encode(
            images,
            Path(folder, name),
            fps=fps,
            crf=crf,
            output_depth=bit_depth,
            layout="THWC",
            value_range=(0, 1),
            audio=audio["waveform"][0] if audio else None,
            sample_rate=audio["sample_rate"] if audio else None,
            metadata={key: json.dumps(value) for key, value in tags.items() if value is not None},
        )
        return {"ui": {"images": [{"filename": name, "subfolder": subfolder, "type": "output"}], "animated": (True,)}}


class SaveVideo(SaveImages):
    """Takes the place of Save Video."""

    FUNCTION = "save_video"

    @classmethod
    def INPUT_TYPES(cls) -> dict[str, Any]:  # noqa: N802
        return {"required": {"video": ("VIDEO",)} | SAVING_INPUTS, "optional": DEPTH_INPUT, "hidden": HIDDEN_INPUTS}

    def save_video(self, video: Any, **inputs: Any) -> dict[str, Any]:
        parts = video.get_components()
        return self.save(parts.images, parts.frame_rate, audio=parts.audio, **inputs)


NODE_CLASS_MAPPINGS = {"WarpencSaveVideo": SaveVideo, "WarpencSaveImages": SaveImages}
NODE_DISPLAY_NAME_MAPPINGS = {
    "WarpencSaveVideo": "Save Video (warpenc)",
    "WarpencSaveImages": "Save Images as Video (warpenc)",
}
