"""hiptensorconvert against the libraries that models are trained with."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

TOLERANCE = 0.05  # in steps of 0..255; OpenCV keeps its positions in float32
SIZES = [(224, 224), (61, 97), (640, 420)]
PILLOW_FILTERS = {
    "bilinear": Image.Resampling.BILINEAR,
    "bicubic": Image.Resampling.BICUBIC,
    "nearest": Image.Resampling.NEAREST,
}
OPENCV_FILTERS = {
    "bilinear": cv2.INTER_LINEAR,
    "bicubic": cv2.INTER_CUBIC,
    "nearest": cv2.INTER_NEAREST,
}


def pillow_resize(picture, size, name="bilinear"):
    """In mode F, which does not round between the two passes."""
    planes = [Image.fromarray(plane) for plane in picture.astype(np.float32).transpose(2, 0, 1)]
    return np.dstack([plane.resize(size, PILLOW_FILTERS[name]) for plane in planes]).clip(0, 255)


def opencv_resize(picture, size, name="bilinear"):
    resized = cv2.resize(picture.astype(np.float32), size, interpolation=OPENCV_FILTERS[name])
    return resized.clip(0, 255)


def off_the_borders(length, outputs, offset):
    """The outputs that do not fall exactly between two pixels, where rounding noise decides."""
    return (2 * np.arange(outputs) + offset) * length % (2 * outputs) != 0


@pytest.mark.parametrize("size", SIZES, ids=str)
@pytest.mark.parametrize("name", PILLOW_FILTERS)
@pytest.mark.parametrize("antialias", [True, False], ids=["pillow", "opencv"])
def test_resizing(convert, picture, antialias, name, size):
    found = convert(picture, *size, f"scale=1 filter={name} antialias={antialias:d}")
    expected = (pillow_resize if antialias else opencv_resize)(picture, size, name)
    if name == "nearest":
        certain = np.ix_(
            off_the_borders(picture.shape[0], size[1], antialias),
            off_the_borders(picture.shape[1], size[0], antialias),
        )
        found, expected = found[certain], expected[certain]
    assert found.size > 0
    assert_allclose(found, expected, rtol=0, atol=TOLERANCE)


@pytest.mark.parametrize("short_side", [224, 232, 256])
def test_crop_is_torchvisions_resize_center_crop_and_normalize(convert, picture, short_side):
    """torchvision's arithmetic for the sizes, around Pillow's resize as it is there."""
    rows, columns, _ = picture.shape
    long_side = int(short_side * max(rows, columns) / min(rows, columns))
    width, height = (short_side, long_side) if columns <= rows else (long_side, short_side)
    top, left = round((height - 224) / 2), round((width - 224) / 2)
    pixels = pillow_resize(picture, (width, height))[top : top + 224, left : left + 224]
    expected = (pixels / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    found = convert(
        picture,
        224,
        224,
        f"fit=crop crop-fraction={224 / short_side} "
        "mean=<0.485,0.456,0.406> std=<0.229,0.224,0.225>",
    )
    assert_allclose(found, expected, rtol=0, atol=TOLERANCE / 255 / 0.224)


@pytest.mark.parametrize("fit", ["letterbox", "letterbox-top-left"])
def test_letterboxes_are_those_of_ultralytics_and_yolox(convert, picture, fit):
    """Their arithmetic for the sizes, around OpenCV's resize as it is there."""
    side = 416
    rows, columns, _ = picture.shape
    ratio = min(side / rows, side / columns)
    if fit == "letterbox":
        width, height = round(columns * ratio), round(rows * ratio)
        top, left = round((side - height) / 2 - 0.1), round((side - width) / 2 - 0.1)
    else:
        width, height, top, left = int(columns * ratio), int(rows * ratio), 0, 0
    expected = np.full((side, side, 3), 114.0)
    expected[top : top + height, left : left + width] = opencv_resize(picture, (width, height))
    found = convert(picture, side, side, f"scale=1 fit={fit} antialias=false channels=bgr")
    assert_allclose(found, expected[:, :, ::-1], rtol=0, atol=TOLERANCE)


def test_gray_is_opencvs(convert, picture):
    expected = cv2.cvtColor(opencv_resize(picture, (224, 224)), cv2.COLOR_RGB2GRAY)
    found = convert(picture, 224, 224, "scale=1 antialias=false channels=gray")
    assert_allclose(found[:, :, 0], expected, rtol=0, atol=TOLERANCE)
