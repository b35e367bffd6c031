"""The inputs of the CPU rows: frames and tensors as they lie in memory."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

import workloads as w
from noise import encode

# Each plane is the components of its elements, and how many pixels across and down those cover.
FULL, HALF, QUARTER = (1, 1), (2, 1), (2, 2)
FORMATS = {
    "NV12": [("Y", FULL), ("UV", QUARTER)],
    "NV21": [("Y", FULL), ("VU", QUARTER)],
    "I420": [("Y", FULL), ("U", QUARTER), ("V", QUARTER)],
    "YV12": [("Y", FULL), ("V", QUARTER), ("U", QUARTER)],
    "Y42B": [("Y", FULL), ("U", HALF), ("V", HALF)],
    "Y444": [("Y", FULL), ("U", FULL), ("V", FULL)],
    "YUY2": [("YUYV", HALF)],
    "UYVY": [("UYVY", HALF)],
    "P010_10LE": [("Y", FULL), ("UV", QUARTER)],
    "GRAY8": [("L", FULL)],
    "RGBP": [(name, FULL) for name in "RGB"],
    "BGRP": [(name, FULL) for name in "BGR"],
} | {name: [(name, FULL)] for name in "RGB BGR RGBA BGRA ARGB ABGR RGBx BGRx xRGB xBGR".split()}


@dataclass(frozen=True)
class Frame:
    format: str
    width: int = w.WIDTH
    height: int = w.HEIGHT
    padding: int = 0  # samples after each row, beyond GStreamer's own

    def __str__(self):
        padded = self.padding > 0
        return f"{self.width}x{self.height} {self.format}" + f" padded by {self.padding}" * padded

    @property
    def is_packed_rgb(self):
        return set(FORMATS[self.format][0][0]) >= set("RGB")

    @property
    def is_yuv(self):
        return "Y" in FORMATS[self.format][0][0]

    @property
    def unit(self):
        """What one step of eight bits is stored as."""
        return 256 if self.format == "P010_10LE" else 1

    @property
    def caps(self):
        colours = ",colorimetry=bt709,chroma-site=jpeg" * self.is_yuv
        return f"video/x-raw,format={self.format},width={self.width},height={self.height}{colours}"

    def layout(self):
        """For each plane: rows, stride in bytes, and the shape in use."""
        planes, size = FORMATS[self.format], 2 if self.unit > 1 else 1
        height = self.height + self.height % planes[-1][1][1]
        for names, (across, down) in planes:
            shape = (-(-self.height // down), -(-self.width // across), len(names))
            row_bytes = shape[1] * shape[2] * size
            yield height // down, -(-row_bytes // 4) * 4 + self.padding * size, shape

    def custom_planes(self):
        """For cpu-time.c, where the caps do not imply them."""
        return [f"{rows}x{stride}" for rows, stride, _ in self.layout() if self.padding]

    def noise(self):
        data = noise("uint8", (sum(rows * stride for rows, stride, _ in self.layout()),))
        return data.view(np.uint16) & 0xFFC0 if self.unit > 1 else data

    def planes(self, data):
        """Views of `data`, each with its components' names and its subsampling."""
        start = 0
        for plane, (rows, stride, shape) in zip(FORMATS[self.format], self.layout(), strict=True):
            strides = (stride, shape[2] * data.itemsize, data.itemsize)
            yield np.ndarray(shape, data.dtype, data, start, strides), *plane
            start += rows * stride

    def components(self, data):
        """Each component's samples and subsampling, by name."""
        found = {}
        for plane, names, subsampling in self.planes(data):
            found |= {name: (plane[..., i], subsampling) for i, name in enumerate(names)}
            if names.count("Y") == 2:
                found["Y"] = (plane.reshape(len(plane), -1)[:, names.index("Y") :: 2], FULL)
        return found


@lru_cache(maxsize=2)
def noise(dtype, dims):
    """Any integers, or floats from 0 to 1."""
    random = np.random.default_rng(0)
    if "float" in dtype:
        return encode(random.random(dims, np.float32), dtype)
    count = int(np.prod(dims)) * np.dtype(dtype).itemsize
    return np.frombuffer(bytearray(random.bytes(count)), dtype).reshape(dims)


def image_dims(layout, channels, width, height):
    return (1, channels, height, width) if layout == "planar" else (1, height, width, channels)


def image_caps(dtype, layout, *size):
    return f"{w.tensor_caps(dtype, image_dims(layout, *size))},layout={layout}"
