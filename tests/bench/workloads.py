"""The kernels' workloads, as data that the plugin and every peer are given alike."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

import noise

WIDTH, HEIGHT, FRAMES = 1920, 1080, 32
ALPHA, BETA = 1.2, 10
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
TOP_K, SAMPLES = 5, 16

SAME, TO_PLANAR, TO_PACKED = (0, 1, 2, 3), (0, 3, 1, 2), (0, 2, 3, 1)


def listed(values):
    return "<" + ",".join(map(str, values)) + ">"


def tensor_caps(dtype, dims):
    return f"tensor/strided,type={dtype},dims={listed(dims)}"


def frame_caps(form, width, height):
    """Chroma between the pixels is what the peers' resizing assumes."""
    is_yuv = not any(part in form for part in ("RGB", "BGR", "GRAY"))
    colours = ",colorimetry=bt709,chroma-site=jpeg" * is_yuv
    return f"video/x-raw,format={form},width={width},height={height},framerate=30/1{colours}"


NV12 = frame_caps("NV12", WIDTH, HEIGHT)
LEVELS = f"alpha={ALPHA} beta={BETA}"
NORMALISE = f"mean={listed(MEAN)} std={listed(STD)}"


@dataclass(frozen=True)
class Workload:
    title: str
    operation: str | None  # the function of that name in each peer; None if they have none for it
    element: str
    feed: dict  # the fields of a case of kernel-time that describe the input
    dtype: str
    dims: tuple[int, ...]  # for frames other than NV12, only a bound on their size
    wanted: str  # the result's caps
    result_type: str
    options: dict = field(default_factory=dict)  # the operation's arguments
    tolerance: float = 0
    runs: int = 41
    source: Path | None = None

    def with_input(self):
        kind = {"dtype": self.dtype, "infinities": self.operation == "isinf"}
        noise.make(count=math.prod(self.dims), **kind)
        return replace(self, source=noise.path(**kind))

    @property
    def input(self):
        return np.memmap(self.source, noise.storage(self.dtype), "c", shape=self.dims)


def one_level(dtype):
    """The greatest difference that rounding in another order may make to a pixel."""
    return {"uint8": 1, "int8": 1, "bfloat16": 2 / 255 / min(STD)}.get(dtype, 1 / 255 / min(STD))


def on_frames(title, element, form, size, frames, wanted, result_type, **feed):
    width, height = size
    feed = {"caps": frame_caps(form, *size), "memory": "offered", "buffers": frames} | feed
    if form == "NV12" and width % 4 == height % 2 == feed.get("padding", 0) == 0:
        dims = (frames, height * 3 // 2, width)
    else:
        dims = (frames, height + 1, 4 * (width + 4 + feed.get("padding", 0)))
    tolerance = one_level(result_type)
    return Workload(title, None, element, feed, "uint8", dims, wanted, result_type, {}, tolerance)


def convert(
    to,
    antialias=True,
    frames=FRAMES,
    size=(WIDTH, HEIGHT),
    form="NV12",
    dtype="float16",
    axes=SAME,
    properties="",
    **feed,
):
    """Frames of `size` to images of the size `to`, which are planar until `axes` permutes them."""
    is_gray = "gray" in properties
    dims = [(frames, 1 if is_gray else 3, to[1], to[0])[axis] for axis in axes]
    normalise = NORMALISE if "float" in dtype and not is_gray else ""
    details = ["antialiased" * antialias, "packed" * (axes != SAME), properties]
    details += [f"{name} {value}" for name, value in feed.items() if name != "memory"]
    title = f"{frames} x {size[0]}x{size[1]} {form} to {to[0]}x{to[1]} {dtype}"
    workload = on_frames(
        ", ".join(filter(None, [title, *details])),
        f"hiptensorconvert frames-per-tensor={frames} antialias={antialias} {LEVELS} {normalise}"
        f" {properties}",
        *(form, size, frames, tensor_caps(dtype, dims), dtype),
        **feed,
    )
    is_plain = workload.dims[2] == size[0] and "tags" not in feed and not properties
    if not (is_plain and dtype == "float16" and axes == SAME):
        return workload
    return replace(
        workload, operation="convert", options={"size": to[::-1], "antialias": antialias}
    )


def on_tensor(operation, details, properties, dtype, dims, result_type, **options):
    size = math.prod(dims) * noise.storage(dtype).itemsize
    return Workload(
        f"{operation} {dtype} {dims}" + f", {details}" * bool(details),
        operation,
        f"hip{operation} {properties}",
        {"caps": tensor_caps(dtype, dims), "memory": "offered", "buffers": 1, "size": size},
        *(dtype, dims, "tensor/strided", result_type, options),
    )


def brightness(dims, dtype="uint8", axes=SAME):
    change = {SAME: "", TO_PLANAR: "packed to planar", TO_PACKED: "planar to packed"}[axes]
    workload = on_tensor("brightness", change, LEVELS, dtype, dims, dtype, axes=axes)
    return replace(
        workload,
        operation=None if dtype == "int8" else "brightness",
        wanted=tensor_caps(dtype, [dims[axis] for axis in axes]),
        tolerance=1 / 255 if "float" in dtype else 0,
    )


def argmax(dims, axis, dtype="float16", index="int32"):
    details = f"axis {axis}" + f", {index} indices" * (index != "int32")
    properties = f"axis={axis} keepdims=false index-type={index}"
    return on_tensor("argmax", details, properties, dtype, dims, index, axis=axis)


def classify(dims, top_k=TOP_K, dtype="float32"):
    details = f"softmax and top-{top_k}"
    return on_tensor("classify", details, f"top-k={top_k}", dtype, dims, dtype, top_k=top_k)


def multinomial(dims, samples=SAMPLES, dtype="float32"):
    details, properties = f"{samples} samples", f"samples={samples}"
    return on_tensor("multinomial", details, properties, dtype, dims, "int32", samples=samples)


def isinf(dims, dtype="float32"):
    return on_tensor("isinf", "", "", dtype, dims, "bool")


WORKLOADS = {
    "K1": convert((224, 224), memory="hipupload"),
    "K2": convert((640, 360), memory="hipupload"),
    "K3": convert((224, 224), antialias=False, memory="hipupload"),
    "K4": brightness((FRAMES, HEIGHT, WIDTH, 3)),
    "K5": brightness((FRAMES, HEIGHT, WIDTH, 3), axes=TO_PLANAR),
    "K6": argmax((32, 21, 512, 512), 1),
    "K7": argmax((32, 512, 512, 21), 3),
    "K8": argmax((1, 1 << 26), 1),
    "K9": classify((256, 1000)),
    "K10": multinomial((256, 1000)),
    "K11": isinf((1 << 26,)),
}
