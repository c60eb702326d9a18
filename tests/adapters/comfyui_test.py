"""The sample's nodes, called as ComfyUI calls them.

ComfyUI is no package. With a checkout of it on PYTHONPATH its own modules are used, and otherwise stand-ins for two.
"""

import json
import runpy
import sys
from fractions import Fraction
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import pytest

from likeness import distance, facts, rgb, scene
from manual import ROOT

IMAGES = scene(4).astype(np.float32) / 255
AUDIO = {"waveform": np.zeros((1, 2, 8000), np.float32), "sample_rate": 48000}
HIDDEN = {
    "prompt": {"6": {"inputs": {"text": 'A "cat"; 猫\n=1'}}},
    "extra_pnginfo": {"workflow": {"nodes": [0] * 40000}},
}


@pytest.fixture
def run_node(tmp_path, monkeypatch):
    if not find_spec("folder_paths"):
        paths = SimpleNamespace(get_save_image_path=lambda prefix, folder, *size: (folder, "ComfyUI", 1, "", prefix))
        monkeypatch.setitem(sys.modules, "folder_paths", paths)
        monkeypatch.setitem(
            sys.modules, "comfy.cli_args", SimpleNamespace(args=SimpleNamespace(disable_metadata=False))
        )
    monkeypatch.setattr(import_module("folder_paths"), "get_output_directory", lambda: str(tmp_path), raising=False)
    nodes = runpy.run_path(ROOT / "samples/comfyui_save_video.py")["NODE_CLASS_MAPPINGS"]

    def run(name, **inputs):
        node = nodes[name]()
        defaults = {key: kind[1]["default"] for key, kind in node.INPUT_TYPES()["required"].items() if len(kind) > 1}
        hidden = {key: HIDDEN[key] for key in node.INPUT_TYPES()["hidden"]}
        (saved,) = getattr(node, node.FUNCTION)(**defaults | hidden | inputs)["ui"]["images"]
        return str(Path(saved["subfolder"], saved["filename"]))

    return run


def test_the_prompt_and_the_workflow_are_in_the_file(run_node):
    parts = SimpleNamespace(images=IMAGES, audio=AUDIO, frame_rate=Fraction(20))
    path = run_node("WarpencSaveVideo", video=SimpleNamespace(get_components=lambda: parts))
    tags = av.open(path).metadata
    assert json.loads(tags["prompt"]) == HIDDEN["prompt"]
    assert json.loads(tags["workflow"]) == HIDDEN["extra_pnginfo"]["workflow"]
    assert (facts(path)["codecs"], facts(path)["times"]) == (["h264", "aac"], [0, 50, 100, 150])
    assert distance(rgb(path), scene(4)) < 4


def test_disable_metadata_is_heeded(run_node, monkeypatch):
    monkeypatch.setattr(import_module("comfy.cli_args").args, "disable_metadata", True)
    assert not {"prompt", "workflow"} & av.open(run_node("WarpencSaveImages", images=IMAGES)).metadata.keys()


def test_both_nodes_save_ten_bits(run_node):
    video = SimpleNamespace(get_components=lambda: SimpleNamespace(images=IMAGES, audio=None, frame_rate=20))
    for name, inputs in (("WarpencSaveImages", {"images": IMAGES}), ("WarpencSaveVideo", {"video": video})):
        assert av.open(run_node(name, bit_depth=10, **inputs)).streams.video[0].format.name == "yuv420p10le"


def test_it_takes_tensors(run_node, to_tensor):
    path = run_node(
        "WarpencSaveImages", images=to_tensor(IMAGES), audio=AUDIO | {"waveform": to_tensor(AUDIO["waveform"])}
    )
    assert distance(rgb(path), scene(4)) < 4
