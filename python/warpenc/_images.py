"""A PIL image as a viewer shows it, or its grey numbers. This module is imported only when one is given."""

import array
import functools
import io

from PIL import Image, ImageCms, ImageOps

from warpenc._lossless import refusal, refusal_of_rgb

# The mode that an ICC profile of each colour space applies to, and the modes that hold such colours.
_PROFILE_MODES = {"RGB ": ("RGB", "L"), "GRAY": ("L",), "CMYK": ("CMYK",)}
_STRAIGHT_MODES = {"RGBa": "RGBA", "La": "LA"}  # Of those whose colours are multiplied by alpha.


def is_grey(image: Image.Image) -> bool:
    return image.mode in ("1", "L", "LA", "La", "I", "F") or image.mode.startswith("I;16")


def grey_samples(image: Image.Image) -> memoryview:
    """Upright, in HWC. Only a lossless stream asks this of other images than those of 16 bits."""
    what = f"an image of mode {image.mode}"
    if not is_grey(image):
        raise refusal_of_rgb(what)
    if image.mode in ("LA", "La") or (image.mode in ("1", "L") and "transparency" in image.info):
        raise refusal(what, "the stream has no alpha")
    if image.mode in ("I", "F"):
        raise refusal(what, "its samples have 32 bits", "give an array of uint8 or uint16")
    image = ImageOps.exif_transpose(image)
    shape = (image.height, image.width, 1)
    if image.mode in ("1", "L"):
        return memoryview(image.convert("L").tobytes()).cast("B", shape)
    words = array.array("H", image.tobytes())
    if image.mode == "I;16B":
        words.byteswap()
    return memoryview(words).cast("B").cast("H", shape)


def shown(image: Image.Image) -> Image.Image:
    """Upright, in sRGB, and on black where it is transparent."""
    if image.mode.startswith(("I", "F")):
        raise TypeError(f"cannot tell black and white in an image of mode {image.mode}: give an array and value_range")
    name = getattr(image, "filename", "") or "an image"
    image = ImageOps.exif_transpose(image)
    profile = image.info.get("icc_profile")
    image = image.convert(_STRAIGHT_MODES[image.mode]) if image.mode in _STRAIGHT_MODES else image
    alpha = None
    if image.mode in ("RGBA", "LA", "P", "PA") or "transparency" in image.info:
        image = image.convert("LA" if image.mode in ("1", "L", "LA") else "RGBA")
        image, alpha = image.convert(image.mode[:-1]), image.getchannel("A")
    image = (_in_srgb(image, profile, name) if profile else image).convert("RGB")
    return image if alpha is None else Image.composite(image, Image.new("RGB", image.size), alpha)


def _in_srgb(image: Image.Image, profile: bytes, name: str) -> Image.Image:
    try:
        transform = _transform_of(profile, image.mode)
    except (OSError, ImageCms.PyCMSError) as error:
        raise ValueError(f"the ICC profile of {name} cannot be used: {error}") from None
    return image if transform is None else transform.point(image.convert(transform.input_mode))


@functools.lru_cache(8)
def _transform_of(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile of another colour space, which `Image.convert` leaves behind."""
    source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
    modes = _PROFILE_MODES.get(source.profile.xcolor_space, ())
    return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), modes[0], "RGB") if mode in modes else None
