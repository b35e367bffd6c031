"""Pillow, whose antialiased filters are ours. It ends at uint8, with its own colour matrix."""

import numpy as np
from PIL import Image

FILTERS = {"bilinear": Image.Resampling.BILINEAR, "bicubic": Image.Resampling.BICUBIC}


def resize(case, image, across=1, down=1):
    x, y, width, height = case.region
    box = (x / across, y / down, (x + width) / across, (y + height) / down)
    return image.resize(case.size, FILTERS[case.filter], box)


def from_pixels(case, data):
    frame = case.frame
    _, stride, _ = next(frame.layout())
    order = frame.format.upper().replace("A", "X")
    size = (frame.width, frame.height)
    return resize(case, Image.frombuffer("RGB", size, data, "raw", order, stride, 1))


def from_components(case, data):
    parts = {}
    for name, (samples, subsampling) in case.frame.components(data).items():
        narrow = samples if case.frame.unit == 1 else (samples >> 8).astype(np.uint8)
        parts[name] = resize(case, Image.fromarray(narrow), *subsampling)
    mode, names = ("YCbCr", "YUV") if case.frame.is_yuv else ("RGB", "RGB")
    return parts.get("L") or Image.merge(mode, [parts[name] for name in names])


def convert(case):
    def run(data):
        image = (from_pixels if case.frame.is_packed_rgb else from_components)(case, data)
        mode = "L" if case.gray else "RGB"
        return image if image.mode == mode else image.convert(mode)

    return [run]
