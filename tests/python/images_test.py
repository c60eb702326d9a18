"""PIL images come out as a viewer shows them."""

import io

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms

import warpenc
from decoded import noise, numbered, numbers


def encoded(frame):
    return warpenc.encode([frame], preset="ultrafast", qp=10)


def reopened(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return Image.open(file)


def test_what_is_transparent_is_black():
    palette = Image.new("P", (16, 16))
    palette.putpalette([0, 255, 0])
    images = [
        Image.new("RGBA", (16, 16), (0, 255, 0, 0)),
        Image.new("LA", (16, 16), (255, 0)),
        reopened(palette, transparency=0),
        reopened(Image.new("RGB", (16, 16), "lime"), transparency=(0, 255, 0)),
        reopened(Image.new("L", (16, 16), 200), transparency=200),
    ]
    assert {encoded(image) for image in images} == {encoded(Image.new("RGB", (16, 16)))}
    half = Image.new("RGBA", (16, 16), (0, 255, 0, 128))
    assert encoded(half) == encoded(half.convert("RGBa")) == encoded(Image.new("RGB", (16, 16), (0, 128, 0)))


@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (3, 2), (6, 1), (8, 3)])
def test_a_photo_is_turned_upright(orientation, turns):
    exif, upright = Image.Exif(), noise(1)[0]
    exif[ExifTags.Base.Orientation] = orientation
    assert encoded(reopened(Image.fromarray(np.rot90(upright, turns)), exif=exif)) == encoded(upright)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
def test_a_profile_is_applied(mode):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_for_blue = srgb.replace(b"rXYZ", b"temp").replace(b"bXYZ", b"rXYZ").replace(b"temp", b"bXYZ")
    image = reopened(Image.new("RGB", (16, 16), "red").convert(mode), icc_profile=red_for_blue)
    assert encoded(image) == encoded(Image.new("RGB", (16, 16), "blue"))


def test_a_damaged_profile_is_refused_by_the_files_name(tmp_path):
    Image.new("RGB", (16, 16)).save(tmp_path / "a.png", icc_profile=b"junk")
    with Image.open(tmp_path / "a.png") as image, pytest.raises(ValueError, match=r"ICC profile of .*a\.png"):
        encoded(image)


def test_an_animation_gives_all_its_frames():
    first, *rest = map(Image.fromarray, numbered(6))
    assert numbers(warpenc.encode(reopened(first, "GIF", save_all=True, append_images=rest))) == list(range(6))
