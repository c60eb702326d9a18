from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from likeness import assert_alike, distance, parameters, rgb, scene
from warpenc.diffusers import export_to_video

FRAMES = scene(6, 40, 64)
FLOATS = FRAMES.astype(np.float32) / 255


@pytest.mark.parametrize(
    ("frames", "keywords"),
    [
        (FLOATS, {}),
        (list(FLOATS), {"fps": 16, "quality": 9, "macro_block_size": None}),
        (list(map(Image.fromarray, FRAMES)), {"bitrate": 1_000_000, "macro_block_size": 8}),
    ],
)
def test_it_is_like_the_real_one(frames, keywords):
    real = pytest.importorskip("diffusers.utils", reason="needs diffusers: tests/adapters/run").export_to_video
    assert parameters(export_to_video) == parameters(real)
    assert_alike(export_to_video(frames, "ours.mp4", **keywords), real(frames, "theirs.mp4", **keywords))


def test_without_a_path_it_makes_a_file():
    path = Path(export_to_video(FLOATS, macro_block_size=1))
    assert distance(rgb(str(path)), FRAMES) < 4
    path.unlink()


def test_it_takes_a_pipelines_tensor(to_tensor):
    export_to_video(to_tensor(FLOATS).permute(0, 3, 1, 2), "a.mp4")
    assert np.array_equal(rgb("a.mp4"), rgb(export_to_video(FLOATS, "b.mp4")))
