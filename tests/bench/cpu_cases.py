"""The CPU's workloads. Each names its input and elements, checks a result, and gives the pipelines
of GStreamer's own elements that do the same."""

from dataclasses import dataclass

import numpy as np

import workloads as w
from cpu_data import Frame, image_caps, image_dims, noise
from noise import decode

# From limited-range BT.709, less its offsets.
TO_RGB = (
    255 * np.array([[1, 0, 1.5748], [1, -0.187324, -0.468124], [1, 1.8556, 0]]) / (219, 224, 224)
)
TOLERANCES = {"float32": 1e-3, "float16": 4e-3, "bfloat16": 2e-2, "uint8": 0.52, "int8": 0.52}
CHECKED_ROWS = 32


def weights(case, start, length, outputs, subsampling, samples):
    """A matrix from the samples to the outputs: Pillow's with antialiasing, and else OpenCV's."""
    scale, index = length / outputs, np.arange(outputs)[:, None]
    first, last = start // subsampling, (start + length - 1) // subsampling
    if case.filter == "nearest":
        taps = ((start + (index + case.antialias / 2) * scale) / subsampling + 1e-7).astype(int)
        values = np.ones(taps.shape)
    else:
        widening = max(scale / subsampling, 1) if case.antialias else 1
        centre = (start + (index + 0.5) * scale) / subsampling - 0.5
        reach = int(2 * widening) + 1
        taps = centre.astype(int) + np.arange(-reach, reach + 1)
        d, a = np.abs(taps - centre) / widening, -0.5 if case.antialias else -0.75
        values = np.maximum(1 - d, 0)
        if case.filter == "bicubic":
            near, far = ((a + 2) * d - a - 3) * d * d + 1, (((d - 5) * d + 8) * d - 4) * a
            values = np.where(d < 1, near, far * (d < 2))
        if case.antialias:
            values *= (taps >= first) & (taps <= last)
    matrix = np.zeros((outputs, samples), np.float32)
    np.add.at(matrix, (index, taps.clip(first, last)), values / values.sum(1, keepdims=True))
    return matrix


@dataclass(frozen=True)
class Convert:
    frame: Frame
    size: tuple[int, int] = (224, 224)
    dtype: str = "float32"
    layout: str = "planar"
    filter: str = "bilinear"
    antialias: bool = True
    roi: tuple[int, int, int, int] | None = None
    gray: bool = False

    operation = "convert"
    in_place = False

    def __str__(self):
        region = f" region {self.roi}" if self.roi else ""
        form = f"{self.dtype} {'gray' if self.gray else self.layout}, {self.filter}"
        antialiased = ", antialiased" * self.antialias
        return f"{self.frame}{region} to {self.size[0]}x{self.size[1]} {form}{antialiased}"

    @property
    def region(self):
        return self.roi or (0, 0, self.frame.width, self.frame.height)

    @property
    def widens(self):
        """Whether antialiasing gives the filter more taps."""
        shrinks = self.size[0] < self.region[2] or self.size[1] < self.region[3]
        return self.antialias and self.filter != "nearest" and shrinks

    @property
    def channels(self):
        return 1 if self.gray else 3

    def levels(self):
        """The gain and the bias of each channel."""
        if "float" not in self.dtype:
            return np.ones(self.channels), np.full(self.channels, -128 * (self.dtype == "int8"))
        mean, std = np.array(w.MEAN[: self.channels]), np.array(w.STD[: self.channels])
        return 1 / 255 / std, -mean / std

    def input(self):
        return self.frame.caps, self.frame.noise()

    def elements(self):
        options = f"filter={self.filter} antialias={self.antialias} roi={w.listed(self.region)}"
        options += " channels=gray" * self.gray
        if "float" in self.dtype:
            mean, std = w.MEAN[: self.channels], w.STD[: self.channels]
            options += f" mean={w.listed(mean)} std={w.listed(std)}"
        caps = image_caps(self.dtype, self.layout, self.channels, *self.size)
        return f"hiptensorconvert name=in backend=cpu {options} ! {caps}"

    def is_right(self, data, result):
        (x, y, width, height), resized = self.region, {}
        rows = np.linspace(0, self.size[1] - 1, CHECKED_ROWS).astype(int)
        for name, (samples, (across, down)) in self.frame.components(data).items():
            left = weights(self, y, height, self.size[1], down, samples.shape[0])[rows]
            right = weights(self, x, width, self.size[0], across, samples.shape[1])
            resized[name] = left @ samples.astype(np.float32) @ right.T / self.frame.unit
        names = "YUV" if self.frame.is_yuv else "LLL" if "L" in resized else "RGB"
        pixels = np.stack([resized[name] for name in names], -1)
        pixels = ((pixels - (16, 128, 128)) @ TO_RGB.T if self.frame.is_yuv else pixels).clip(
            0, 255
        )
        if self.gray:
            pixels = pixels @ [[0.299], [0.587], [0.114]]
        gain, bias = self.levels()
        ours = decode(result, self.dtype).reshape(
            image_dims(self.layout, self.channels, *self.size)
        )
        ours = ours[0].transpose(1, 2, 0) if self.layout == "planar" else ours[0]
        return np.abs(ours[rows] - (pixels * gain + bias)).max() <= TOLERANCES[self.dtype]

    def pipelines(self):
        """They end at uint8. Only the methods with many taps antialias."""
        if self.roi:
            return {}
        method = {
            "nearest": "nearest-neighbour",
            "bicubic": "catrom" if self.antialias else "4-tap",
        }
        method = method.get(self.filter, "bilinear2" if self.antialias else "bilinear")
        scale = f"videoconvertscale name=in add-borders=false dither=none method={method}"
        small = f"video/x-raw,width={self.size[0]},height={self.size[1]}"
        form = "GRAY8" if self.gray else "RGBP" if self.layout == "planar" else "RGB"
        return {
            "videoconvertscale": [
                f"{scale} ! {small},format={form}",
                f"{scale} ! {small},format={self.frame.format} ! videoconvertscale dither=none"
                f" ! video/x-raw,format={form}",
            ]
        }


def brightened(values, pivot=0.0, beta=w.BETA, high=255.0):
    return ((values.astype(np.float32) - pivot) * w.ALPHA + pivot + beta).clip(0, high)


BRIGHTNESS = f"hipbrightness name=in backend=cpu alpha={w.ALPHA} beta={w.BETA}"
BALANCED = "NV12 NV21 I420 YV12 Y42B Y444 YUY2 UYVY RGB BGR RGBA BGRA ARGB ABGR RGBx BGRx xRGB xBGR"


@dataclass(frozen=True)
class FrameBrightness:
    """The frames are edited in place. A region's corners are even."""

    frame: Frame
    roi: tuple[int, int, int, int] | None = None

    operation = "frame_brightness"
    in_place = True

    def __str__(self):
        return f"brightness, {self.frame}" + (f" region {self.roi}" if self.roi else "")

    def input(self):
        return self.frame.caps, self.frame.noise()

    def elements(self):
        return BRIGHTNESS + (f" roi={w.listed(self.roi)}" if self.roi else "")

    def window(self, subsampling):
        x, y, width, height = self.roi or (0, 0, self.frame.width, self.frame.height)
        across, down = subsampling
        return np.s_[y // down : (y + height) // down, x // across : (x + width) // across]

    def is_right(self, data, result):
        ours, unit = self.frame.components(result.view(data.dtype)), self.frame.unit
        levels = {"Y": (16, w.BETA * 219 / 255), "U": (128, 0), "V": (128, 0)}
        for name, (samples, subsampling) in self.frame.components(data).items():
            window = self.window(subsampling)
            expected = samples[window][::7] / np.float32(unit)
            if name not in "Ax":
                expected = brightened(expected, *levels.get(name, ()), high=256 - 1 / min(unit, 4))
            if np.abs(ours[name][0][window][::7] / unit - expected).max() > TOLERANCES["uint8"]:
                return False
        return True

    def pipelines(self):
        if self.roi or self.frame.format not in BALANCED.split():
            return {}
        levels = f"contrast={w.ALPHA} saturation={w.ALPHA} brightness={w.BETA / 255}"
        return {"videobalance": [f"videobalance name=in {levels}"]}


@dataclass(frozen=True)
class TensorBrightness:
    dtype: str
    size: tuple[int, int]
    layouts: tuple[str, str]

    operation = "tensor_brightness"
    in_place = False

    def __str__(self):
        return f"brightness, {self.size[0]}x{self.size[1]} {self.dtype} {' to '.join(self.layouts)}"

    def input(self):
        caps = image_caps(self.dtype, self.layouts[0], 3, *self.size)
        return caps, noise(self.dtype, image_dims(self.layouts[0], 3, *self.size))

    def elements(self):
        return f"{BRIGHTNESS} ! {image_caps(self.dtype, self.layouts[1], 3, *self.size)}"

    def is_right(self, data, result):
        values = decode(data, self.dtype)
        if "float" in self.dtype:
            expected = brightened(values, beta=w.BETA / 255, high=1)
        else:
            shift = np.float32(128 * (self.dtype == "int8"))
            expected = brightened(values + shift) - shift
        if self.layouts[0] != self.layouts[1]:
            expected = np.moveaxis(expected, *((1, 3) if self.layouts[0] == "planar" else (3, 1)))
        return np.abs(decode(result, self.dtype) - expected.ravel()).max() <= TOLERANCES[self.dtype]

    def pipelines(self):
        return {}


@dataclass(frozen=True)
class Argmax:
    dtype: str
    dims: tuple[int, ...]
    axis: int = 1

    operation = "argmax"
    in_place = False

    def __str__(self):
        return f"argmax {self.dtype} {self.dims}, axis {self.axis}"

    def input(self):
        return w.tensor_caps(self.dtype, self.dims), noise(self.dtype, self.dims)

    def elements(self):
        return f"hipargmax name=in backend=cpu axis={self.axis}"

    def is_right(self, data, result):
        expected = decode(data, self.dtype).argmax(self.axis)
        return np.array_equal(result.view(np.int64), expected.ravel())

    def pipelines(self):
        return {}
