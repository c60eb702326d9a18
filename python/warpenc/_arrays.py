"""Arrays of any framework, each with the CUDA stream that orders the work on it."""

import functools
import sys
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from warpenc import _lossless, _native, _yuv

# DLPack's device types, and its numbers for no ordering and for the legacy default stream.
_HOST_DEVICES = (1, 3)
_CUDA_DEVICES = (2, 13)
_NO_STREAM = -1
_LEGACY_STREAM = 1


class Array(NamedTuple):
    tensor: _native.Tensor
    gpu: int | None = None
    stream: int | None = None  # The framework's current one. Where that is unknown, a call waits for its reads.
    is_image: bool = False  # Then it is RGB or grey, in HWC, whatever the options say.
    source: Any = None  # Of an array on a GPU, the framework's own object.
    yuv: _yuv.Yuv | None = None  # Of a PyAV frame, which describes itself.
    is_grey_image: bool = False


def _is_of(module: str, class_name: str, value: object) -> bool:
    """Imports nothing: where the module is not loaded, the value cannot be one of its own."""
    return isinstance(value, getattr(sys.modules.get(module), class_name, ()))


def _tensor_of(exporter: object, value: object) -> _native.Tensor:
    try:
        return _native.Tensor(exporter)
    except TypeError:
        kind = f"{type(value).__name__} of {getattr(value, 'dtype', 'this kind')}"
        raise TypeError(f"cannot read a {kind}: convert it to uint8 or float32") from None


def _of_image(image: Any, is_lossless: bool) -> Array:
    from warpenc._images import grey_samples, is_grey, shown

    if is_lossless or image.mode.startswith("I;16"):
        return Array(_native.Tensor(grey_samples(image)), is_image=True, is_grey_image=True)
    seen = shown(image)
    samples = memoryview(seen.tobytes()).cast("B", (seen.height, seen.width, 3))
    return Array(_native.Tensor(samples), is_image=True, is_grey_image=is_grey(image))


def _of_av_frame(frame: Any, is_lossless: bool) -> Array:
    if is_lossless:
        _lossless.check_av_frame(frame)
    if not _yuv.is_yuv(frame):
        is_deep, is_grey = frame.format.components[0].bits > 8, frame.format.name.startswith(("gray", "mono"))
        if is_grey and is_lossless:
            samples = frame.to_ndarray(format=frame.format.name if is_deep else "gray")[..., None]
        else:
            samples = frame.to_ndarray(format="rgb48le" if is_deep else "rgb24")
        return Array(_native.Tensor(samples), is_image=True, is_grey_image=is_grey)
    yuv, gpu = _yuv.of_av_frame(frame)
    return Array(yuv.planes[0][0], gpu, yuv=yuv)


def _of_gpu_array(value: Any, gpu: int) -> Array:
    if _is_of("torch", "Tensor", value):
        cuda = sys.modules["torch"].cuda
        with cuda.device(gpu):
            stream, capsule = cuda.current_stream().cuda_stream, value.__dlpack__(stream=_NO_STREAM)
    elif _is_of("cupy", "ndarray", value):
        with value.device:
            stream, capsule = sys.modules["cupy"].cuda.get_current_stream().ptr, value.__dlpack__(stream=_NO_STREAM)
    else:
        stream, capsule = None, value.__dlpack__(stream=_LEGACY_STREAM)
    return Array(_tensor_of(capsule, value), gpu, stream, source=value)


def is_array(value: object) -> bool:
    return hasattr(value, "__dlpack__") or _is_of("PIL.Image", "Image", value) or _is_of("av", "VideoFrame", value)


def is_single(video: object) -> bool:
    """Whether `arrays_of` gives one array for it."""
    return is_array(video) and not getattr(video, "is_animated", False)


def array_of(value: Any, is_lossless: bool = False) -> Array:
    if not is_array(value):
        raise TypeError(
            f"a frame cannot be a {type(value).__name__}: use an array with DLPack, a PIL image or an av.VideoFrame"
        )
    if _is_of("PIL.Image", "Image", value):
        return _of_image(value, is_lossless)
    if _is_of("av", "VideoFrame", value):
        return _of_av_frame(value, is_lossless)
    if _is_of("torch", "Tensor", value):
        value = value.detach()
    device, index = value.__dlpack_device__()
    if device in _CUDA_DEVICES:
        return _of_gpu_array(value, index)
    if device not in _HOST_DEVICES:
        raise TypeError(f"the array is on DLPack's device type {int(device)}: move it to a CUDA GPU or to the host")
    return Array(_tensor_of(value, value))


def arrays_of(video: Any, is_whole_video: bool, is_lossless: bool) -> Iterator[Array]:
    """One array, or each of a series as it comes."""
    if is_whole_video and _is_of("PIL.Image", "Image", video) and getattr(video, "is_animated", False):
        from PIL import ImageSequence

        video = ImageSequence.Iterator(video)
    if is_array(video):
        return iter([array_of(video, is_lossless)])
    if isinstance(video, str | bytes) or not isinstance(video, Iterable):
        raise TypeError(f"a video cannot be a {type(video).__name__}: use an array with DLPack, or a series of frames")
    return map(functools.partial(array_of, is_lossless=is_lossless), video)


def host_tensor_of(value: Any) -> _native.Tensor:
    """Copies the array to the host, unless it is there."""
    if _is_of("torch", "Tensor", value):
        value = value.detach().cpu()
        value = value.float() if value.is_floating_point() else value
    elif _is_of("cupy", "ndarray", value):
        value = value.get()
    elif hasattr(value, "__array__"):
        value = value.__array__()
        value = value.astype("float32") if str(value.dtype) in ("float16", "bfloat16") else value
    if not hasattr(value, "__dlpack_device__") or value.__dlpack_device__()[0] not in _HOST_DEVICES:
        raise TypeError(f"audio cannot be this {type(value).__name__}: use an array in host memory")
    return _tensor_of(value, value)
