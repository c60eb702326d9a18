"""Tells floats of another range, such as -1 to 1 or 0 to 255, from those that only overshoot 0 to 1."""

from warpenc._arrays import Array, host_tensor_of

# Of each frame, a grid of at most so many rows and columns is read.
_GRID = 48
# A model's decoder or a sharp filter passes black and white by up to a tenth.
_ALLOWED_OVERSHOOT = 0.125
# What a frame's values may pass that by, in the mean. A ramp from -1 to 1 passes it by 0.19.
_ALLOWED_MEAN = 0.005
# One value counts for no more, so that a few wild pixels refuse no frame.
_GREATEST_WEIGHT = 4


def check_default_range(array: Array, axes: tuple[int, ...]) -> None:
    """`axes` are those of time, height, width and channels, or -1."""
    tensor = array.tensor
    steps = [-(-tensor.shape[axis] // _GRID) for axis in axes[1:3]]
    if array.gpu is not None:
        step_of = dict(zip(axes[1:3], steps, strict=True))
        grid = tuple(slice(None, None, step_of.get(axis)) for axis in range(len(tensor.shape)))
        try:
            tensor, steps = host_tensor_of(array.source[grid]), [1, 1]
        except TypeError:
            raise ValueError(
                f"cannot see the range of the floats in a {type(array.source).__name__} on the GPU: "
                "give value_range, as in (0, 1)"
            ) from None
    mean, least, greatest = tensor.overshoot(axes, steps, _ALLOWED_OVERSHOOT, _GREATEST_WEIGHT)
    if mean > _ALLOWED_MEAN:
        raise ValueError(
            f"the frames hold values from {least:.3g} to {greatest:.3g}, and floats are taken to run from 0 to 1: "
            "give their black and white, as in value_range=(-1, 1) or (0, 255), or (0, 1) to clamp them"
        )
