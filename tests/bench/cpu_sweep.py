"""The cases of the row Csweep."""

from itertools import cycle, product

from cpu_cases import Argmax, Convert, FrameBrightness, TensorBrightness
from cpu_data import FORMATS, Frame

TYPES = ("uint8", "float32", "int8", "float16", "bfloat16")
LAYOUTS = ("planar", "packed")
RESIZERS = [{"filter": "nearest", "antialias": False}] + [
    {"filter": name, "antialias": antialias}
    for name, antialias in product(("bilinear", "bicubic"), (False, True))
]
GEOMETRIES = [
    ((320, 240), (224, 224), None),
    ((320, 240), (640, 640), None),
    ((640, 480), (640, 480), None),
    ((1280, 720), (640, 360), None),
    ((1283, 717), (299, 299), None),
    ((1920, 1080), (640, 360), None),
    ((1920, 1080), (128, 256), (333, 101, 211, 503)),
    ((3840, 2160), (224, 224), None),
]
PADDED = [
    Frame(name, 1280, 720, padding)
    for name, padding in (("NV12", 3), ("I420", 1), ("P010_10LE", 5), ("RGB", 7), ("BGRx", 13))
]
CLASSES = (2, 3, 5, 21, 80, 150, 1000, 100_000)
ELEMENTS = 1 << 20


def conversions():
    outputs = cycle(product(LAYOUTS, TYPES))
    for name, resizer in product(FORMATS, (RESIZERS[1], RESIZERS[2])):
        layout, dtype = next(outputs)
        yield Convert(Frame(name, 1280, 720), (416, 416), dtype, layout, **resizer)
    for layout, dtype in product(LAYOUTS, TYPES):
        yield Convert(Frame("NV12"), (640, 640), dtype, layout, antialias=False)
    # Bytes that stay as they are laid out leave a peer the least to do.
    for (frame, size, roi), resizer in product(GEOMETRIES, RESIZERS):
        yield Convert(Frame("NV12", *frame), size, roi=roi, **resizer)
        yield Convert(Frame("RGB", *frame), size, "uint8", "packed", roi=roi, **resizer)
    for name, resizer in product(("GRAY8", "BGRx"), RESIZERS):
        yield Convert(Frame(name, 1280, 720), (416, 416), "uint8", gray=True, **resizer)
    for frame, resizer in product(PADDED, RESIZERS):
        yield Convert(frame, (416, 416), "uint8", "packed", **resizer)


def brightnesses():
    yield from map(FrameBrightness, PADDED)
    for name in FORMATS:
        yield FrameBrightness(Frame(name, 1280, 720))
    for name in ("NV12", "RGB", "YUY2"):
        yield from (FrameBrightness(Frame(name, *size)) for size in ((320, 240), (3840, 2160)))
        yield FrameBrightness(Frame(name, 1283, 717))
        yield FrameBrightness(Frame(name), (334, 102, 210, 502))
    for dtype, layouts in product(TYPES, product(LAYOUTS, LAYOUTS)):
        yield TensorBrightness(dtype, (641, 479), layouts)


def searches():
    others = cycle(("int8", "int16", "int32", "int64", "float64", "bfloat16", "uint16"))
    for classes in CLASSES:
        for dtype in ("float32", "float16", "uint8", next(others)):
            yield Argmax(dtype, (ELEMENTS // classes, classes))
            yield Argmax(dtype, (1, classes, ELEMENTS // classes))


def cases():
    return [*conversions(), *brightnesses(), *searches()]
