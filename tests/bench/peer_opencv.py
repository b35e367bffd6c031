"""OpenCV on one thread. Each operation gives the ways to do a CPU case, as functions of its input.
They write into arrays that they keep, and their colour matrix is OpenCV's own. It cannot widen
a filter: its nearest thing is the area filter, which weighs a quarter of bilinear's samples."""

import cv2
import numpy as np

import workloads as w
from cpu_data import FULL
from noise import encode

cv2.setNumThreads(1)

WHOLE_FRAMES = {"NV12", "NV21", "I420", "YV12", "YUY2", "UYVY"}


class Kept(dict):
    """Calls a function with the result of its last call as `dst`."""

    def __call__(self, key, function, *arguments, **options):
        self[key] = function(*arguments, dst=self.get(key), **options)
        return self[key]


def interpolation(case):
    if case.filter == "nearest":
        return cv2.INTER_NEAREST
    if case.widens:
        return cv2.INTER_AREA
    return cv2.INTER_CUBIC if case.filter == "bicubic" else cv2.INTER_LINEAR


def resize(case, keep, key, image, subsampling=FULL):
    (x, y, width, height), (across, down) = case.region, subsampling
    part = image[y // down : (y + height) // down, x // across : (x + width) // across]
    return keep(key, cv2.resize, part, case.size, interpolation=interpolation(case))


def resize_first(case, keep, data):
    """Gives an image, or its three planes."""
    planes = list(case.frame.planes(data))
    image, names, subsampling = planes[0]
    if names.count("Y") == 2:
        pairs = image.reshape(len(image), -1, 2)
        luma = keep("luma", cv2.extractChannel, pairs, names.index("Y"))
        both = resize(case, keep, "both", image, subsampling)
        chroma = [keep(name, cv2.extractChannel, both, names.index(name)) for name in "UV"]
        parts = [resize(case, keep, "Y", luma), *chroma]
    else:
        parts = [resize(case, keep, names, image, sub) for image, names, sub in planes]
    if case.frame.is_yuv:
        image = keep("yuv", cv2.merge, parts)
        if case.frame.unit > 1:
            image = keep("narrow", cv2.convertScaleAbs, image, alpha=1 / case.frame.unit)
        image = keep("rgb", cv2.cvtColor, image, cv2.COLOR_YCrCb2RGB)
    elif len(parts) == 3:
        if case.layout == "planar" and not case.gray:
            return parts
        image = keep("rgb", cv2.merge, parts)
    elif names == "L":
        return parts[0] if case.gray else keep("rgb", cv2.cvtColor, parts[0], cv2.COLOR_GRAY2RGB)
    elif names == "RGB":
        image = parts[0]
    else:
        code = cv2.COLOR_BGR2RGB if len(names) == 3 else cv2.COLOR_BGRA2RGB
        image = keep("rgb", cv2.cvtColor, parts[0], code)
    return keep("gray", cv2.cvtColor, image, cv2.COLOR_RGB2GRAY) if case.gray else image


def convert_first(case, keep, data):
    frame = case.frame
    shape = (-1, frame.width, 2 if frame.format in ("YUY2", "UYVY") else 1)
    code = getattr(cv2, f"COLOR_YUV2RGB_{frame.format}")
    image = resize(case, keep, "small", keep("rgb", cv2.cvtColor, data.reshape(shape), code))
    return keep("gray", cv2.cvtColor, image, cv2.COLOR_RGB2GRAY) if case.gray else image


def convert(case):
    gain, bias = case.levels()
    table = encode(np.arange(256)[:, None, None] * gain + bias, case.dtype)
    tables = [np.ascontiguousarray(table[..., c]) for c in range(case.channels)]
    planes = list(np.empty((3, *case.size[::-1]), np.uint8))

    def look_up(keep, c, image):
        return keep(c, cv2.LUT, image, tables[c] if image.ndim == 2 else table)

    def scale(keep, c, image):
        return keep(c, cv2.addWeighted, image, gain[c], image, 0, bias[c], dtype=cv2.CV_32F)

    def way(start, finish):
        keep = Kept()

        def run(data):
            image = start(case, keep, data)
            if not isinstance(image, list):
                splits = case.layout == "planar" and not case.gray
                image = cv2.split(image, planes) if splits else [image]
            return [finish(keep, c, part) for c, part in enumerate(image)] if finish else image

        return run

    finishes = [None] if case.dtype == "uint8" else [look_up]
    if case.dtype == "float32" and case.layout == "planar":
        finishes.append(scale)
    starts = [resize_first]
    frame = case.frame
    if frame.format in WHOLE_FRAMES and frame.width % 8 == frame.height % 2 == frame.padding == 0:
        starts.append(convert_first)
    return [way(start, finish) for start in starts for finish in finishes]


def frame_brightness(case):
    """In place. A table of one channel serves for all, which spares OpenCV some work."""
    table = np.arange(256, dtype=np.uint8)

    def way(edit):
        def run(data):
            for plane, _, subsampling in case.frame.planes(data):
                edit(plane[case.window(subsampling)])

        return run

    ways = [way(lambda part: cv2.addWeighted(part, w.ALPHA, part, 0, w.BETA, part))]
    if case.frame.unit == 1:
        ways.append(way(lambda part: cv2.convertScaleAbs(part, part, w.ALPHA, w.BETA)))
        ways.append(way(lambda part: cv2.LUT(part, table, part)))
    return ways


def tensor_brightness(case):
    keep, table = Kept(), np.arange(256).astype(np.uint8)

    def clamped(values):
        values = keep(0, cv2.addWeighted, values, w.ALPHA, values, 0, w.BETA / 255)
        return np.clip(values, 0, 1, out=values)

    edits = {
        "uint8": [
            lambda values: keep(0, cv2.convertScaleAbs, values, alpha=w.ALPHA, beta=w.BETA),
            lambda values: keep(0, cv2.LUT, values, table),
        ],
        "int8": [lambda values: keep(0, cv2.LUT, values.view(np.uint8), table)],
        "float32": [clamped],
    }

    def way(edit):
        def run(data):
            values = edit(data.reshape(data.shape[1], -1))
            if case.layouts == ("planar", "packed"):
                keep(1, cv2.merge, list(values.reshape(3, *data.shape[2:])))
            elif case.layouts == ("packed", "planar"):
                keep[1] = cv2.split(values.reshape(data.shape[1:]), keep.get(1))

        return run

    return [way(edit) for edit in edits.get(case.dtype, [])]


def argmax(case):
    outer, length = int(np.prod(case.dims[: case.axis])), case.dims[case.axis]
    if case.dtype not in ("uint8", "int8", "uint16", "int16", "int32", "float32", "float64"):
        return []
    if case.axis == len(case.dims) - 1:
        return [lambda data: cv2.reduceArgMax(data.reshape(outer, length), 1)]
    return [lambda data: [cv2.reduceArgMax(part, 0) for part in data.reshape(outer, length, -1)]]
