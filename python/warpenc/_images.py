"""A PIL image as a viewer shows it. This module is imported only when one is given."""

import functools
import io

from PIL import Image, ImageCms, ImageOps

# The mode that an ICC profile of each colour space applies to, and the modes that hold such colours.
_PROFILE_MODES = {"RGB ": ("RGB", "L"), "GRAY": ("L",), "CMYK": ("CMYK",)}
_STRAIGHT_MODES = {"RGBa": "RGBA", "La": "LA"}  # Of those whose colours are multiplied by alpha.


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
