import importlib.util
import sys

import pytest


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "ignore:no usable GPU")
    config.addinivalue_line("filterwarnings", "ignore:VideoStream.* is deprecated")
    config.addinivalue_line("filterwarnings", "ignore:The video decoding and encoding capabilities")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["cpu", "cuda"])
def to_tensor(request):
    torch = pytest.importorskip("torch", reason="needs PyTorch: tests/adapters/run")
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    return lambda array: torch.from_numpy(array).to(request.param)


@pytest.fixture
def torchvision_io():
    """The last torchvision with write_video is built for an older PyTorch, so its top module is not run."""
    if not (spec := importlib.util.find_spec("torchvision")):
        pytest.skip("needs torchvision 0.25: tests/adapters/run")
    sys.modules["torchvision"] = importlib.util.module_from_spec(spec)
    yield importlib.import_module("torchvision.io")
    del sys.modules["torchvision"]
