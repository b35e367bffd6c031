"""The kernels' workloads, as data that the plugin and every peer are given alike."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np

WIDTH, HEIGHT, FRAMES = 1920, 1080, 32
ALPHA, BETA = 1.2, 10
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
TOP_K, SAMPLES = 5, 16

# Chroma between the pixels is what the peers' resizing assumes.
NV12 = f"video/x-raw,format=NV12,width={WIDTH},height={HEIGHT},colorimetry=bt709,chroma-site=jpeg"


def listed(values):
    return "<" + ",".join(map(str, values)) + ">"


def tensor_caps(dtype, dims):
    return f"tensor/strided,type={dtype},dims={listed(dims)}"


@cache
def noise(dtype, dims):
    random = np.random.default_rng(0)
    if dtype == "uint8":
        return random.integers(0, 256, dims, np.uint8)
    return random.standard_normal(dims, np.float32).astype(dtype)


@dataclass(frozen=True)
class Workload:
    title: str
    operation: str  # the function of that name in each peer
    elements: str
    dtype: str
    dims: tuple[int, ...]
    result: tuple[str, tuple[int, ...]] | None  # None where the buffer does not hold it
    options: dict = field(default_factory=dict)
    tolerance: float | None = 0  # against PyTorch; None where it gives other values by design

    @property
    def input(self):
        return noise(self.dtype, self.dims)

    @property
    def bytes(self):
        """Each input read once, and each output written once."""
        parts = [(self.dtype, self.dims), *([self.result] if self.result else [])]
        return sum(np.dtype(dtype).itemsize * int(np.prod(dims)) for dtype, dims in parts)


def convert(width, height, antialias):
    return Workload(
        f"{FRAMES} x 1080p NV12 to {width}x{height} float16" + (", antialiased" * antialias),
        "convert",
        f"hiptensorconvert name=in frames-per-tensor={FRAMES} antialias={antialias} alpha={ALPHA}"
        f" beta={BETA} mean={listed(MEAN)} std={listed(STD)}",
        "uint8",
        (FRAMES, HEIGHT * 3 // 2, WIDTH),
        ("float16", (FRAMES, 3, height, width)),
        {"size": (height, width), "antialias": antialias},
        tolerance=1 / 255 / min(STD),
    )


def brightness(planar):
    dims = (FRAMES, HEIGHT, WIDTH, 3)
    return Workload(
        f"brightness, {FRAMES} x 1080p RGB uint8" + (", packed to planar" * planar),
        "brightness",
        f"hipbrightness name=in alpha={ALPHA} beta={BETA}",
        "uint8",
        dims,
        ("uint8", (FRAMES, 3, HEIGHT, WIDTH) if planar else dims),
        {"planar": planar},
    )


def argmax(dims, axis):
    return Workload(
        f"argmax float16 {dims}, axis {axis}",
        "argmax",
        f"hipargmax name=in axis={axis} keepdims=false index-type=int32",
        "float16",
        dims,
        ("int32", dims[:axis] + dims[axis + 1 :]),
        {"axis": axis},
    )


WORKLOADS = {
    "K1": convert(224, 224, True),
    "K2": convert(640, 360, True),
    "K3": convert(224, 224, False),
    "K4": brightness(False),
    "K5": brightness(True),
    "K6": argmax((32, 21, 512, 512), 1),
    "K7": argmax((32, 512, 512, 21), 3),
    "K8": argmax((1, 1 << 26), 1),
    "K9": Workload(
        f"softmax and top-{TOP_K}, float32 (256, 1000)",
        "classify",
        f"hipclassify name=in top-k={TOP_K}",
        "float32",
        (256, 1000),
        None,
        tolerance=None,
    ),
    "K10": Workload(
        f"multinomial (256, 1000), {SAMPLES} samples",
        "multinomial",
        f"hipmultinomial name=in samples={SAMPLES}",
        "float32",
        (256, 1000),
        ("int32", (256, SAMPLES)),
        tolerance=None,
    ),
    "K11": Workload(
        "isinf float32, 64M", "isinf", "hipisinf name=in", "float32", (1 << 26,), ("bool", (1 << 26,))
    ),
}
