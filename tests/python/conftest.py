import numpy as np
import pytest


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "ignore:no usable GPU")


@pytest.fixture
def torch():
    module = pytest.importorskip("torch", reason="needs PyTorch and a GPU")
    if not module.cuda.is_available():
        pytest.skip("needs a GPU")
    return module


@pytest.fixture(params=["numpy", "torch"])
def place(request):
    """Puts an array on the host, or on the GPU."""
    if request.param == "numpy":
        return np.asarray
    module = request.getfixturevalue("torch")
    return lambda array: module.from_numpy(np.array(array)).cuda()
