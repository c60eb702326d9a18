"""The build backend: scikit-build-core's, which gets the CUDA compiler from NVIDIA's wheels where none is installed."""

import ctypes
import os
import shlex
import shutil
import sys
from pathlib import Path

from scikit_build_core import build
from scikit_build_core.build import *  # noqa: F403

# The wheels of CUDA 12 have no nvcc. Of those that do, these need the oldest driver.
_WHEELS = "cuda-toolkit[nvcc,cudart,cccl]==13.0.*"
_DRIVER_VERSION = 13000

_Settings = dict[str, str | list[str]] | None


def _lacks_compiler() -> bool:
    """Looks where cmake/cuda.cmake does."""
    if os.environ.get("WARPENC_CUDA", "").upper() in ("0", "OFF", "NO", "FALSE") or "CUDACXX" in os.environ:
        return False
    places = ("nvcc", os.path.expandvars("$CUDA_PATH/bin/nvcc"), "/usr/local/cuda/bin/nvcc")
    return not any(map(shutil.which, places))


def _check_driver() -> None:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:  # As when an image is built, to run elsewhere.
        return
    version = ctypes.c_int()
    driver.cuDriverGetVersion(ctypes.byref(version))
    if 0 < version.value < _DRIVER_VERSION:
        sys.exit(
            f"nvcc was not found, and the one in NVIDIA's wheels is too new for this driver, which is for CUDA "
            f"{version.value // 1000}.{version.value % 1000 // 10}. Install the CUDA 12 toolkit, or driver 580 or "
            "later. For a package that has only the slow CPU backend, set WARPENC_CUDA=OFF in the environment."
        )


def _compiler_wheels() -> list[str]:
    if not _lacks_compiler():
        return []
    _check_driver()
    return [_WHEELS]


def get_requires_for_build_wheel(config_settings: _Settings = None) -> list[str]:
    return build.get_requires_for_build_wheel(config_settings) + _compiler_wheels()


def get_requires_for_build_editable(config_settings: _Settings = None) -> list[str]:
    return build.get_requires_for_build_editable(config_settings) + _compiler_wheels()


# Each hook runs in a process of its own, so those that build find the wheels installed.
for _toolkit in (Path(folder, "nvidia/cu13") for folder in sys.path):
    if (_toolkit / "bin/nvcc").exists() and _lacks_compiler():
        os.environ["CUDACXX"] = str(_toolkit / "bin/nvcc")
        # nvcc looks for its libraries in lib64, and the wheels have them in lib.
        os.environ["LIBRARY_PATH"] = ":".join(filter(None, (str(_toolkit / "lib"), os.environ.get("LIBRARY_PATH"))))
        # CMake looks for libcudart.so, and a wheel cannot hold that link.
        _runtime = shlex.quote(f"-DCUDA_CUDART={_toolkit}/lib/libcudart.so.13")
        os.environ["CMAKE_ARGS"] = f"{os.environ.get('CMAKE_ARGS', '')} {_runtime}"
