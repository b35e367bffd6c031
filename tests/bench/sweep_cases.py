"""The sweep's cases. Each group varies one thing about a base case, which keeps the kernels few."""

from dataclasses import replace
from functools import partial

import workloads as w

HD, UHD, ODD, SMALL = (1920, 1080), (3840, 2160), (1279, 719), (224, 224)
YUV = "NV12 NV21 I420 YV12 Y42B Y444 YUY2 UYVY P010_10LE I420_10LE".split()
RGB = "RGB BGR RGBA BGRA ARGB ABGR RGBx BGRx xRGB xBGR RGBP BGRP".split()
FORMATS = [*YUV, *RGB, "GRAY8"]
ROI = "roi=<333,111,1001,777>"


def conversions():
    base = partial(w.convert, to=SMALL, frames=8)
    yield from (base(form=form, frames=4) for form in FORMATS)
    for form in "I420", "Y444", "YUY2", "P010_10LE", "RGB", "BGRx", "RGBP", "GRAY8":
        yield base(form=form, frames=4, antialias=False)
    yield from (base(to=(640, 360), dtype=t) for t in ("float32", "bfloat16", "uint8", "int8"))
    yield base(to=(640, 360), axes=w.TO_PACKED)
    yield base(to=(640, 360), axes=w.TO_PACKED, dtype="uint8")
    yield base(to=(640, 360), axes=w.TO_PACKED, dtype="float32", antialias=False)
    yield base(properties="channels=gray")
    yield base(properties="filter=nearest")
    yield base(properties="fit=letterbox-top-left", to=(416, 416))
    yield base(properties="fit=crop crop-fraction=0.875")
    yield base(tags="taglist,image-orientation=rotate-180")
    yield base(size=(1280, 720), frames=2)
    yield base(size=(640, 360), frames=33)
    yield base(size=ODD, form="RGB", padding=1)
    yield base(size=(640, 480), to=HD, frames=1)
    for antialias in True, False:
        vary = partial(base, antialias=antialias)
        yield vary(frames=1)
        yield vary(size=(320, 240), frames=256)
        yield vary(size=UHD, to=(640, 640), frames=2)
        yield vary(size=UHD, to=(64, 64), frames=1)
        yield vary(size=UHD, frames=1, form="RGB")
        yield vary(size=(320, 240), to=(640, 480))
        yield vary(to=HD, frames=2)
        yield vary(size=ODD, to=(299, 299))
        yield vary(padding=3)
        yield vary(properties=ROI)
        yield vary(properties="filter=bicubic")
        yield vary(properties="fit=letterbox", to=(640, 640))
        yield vary(tags="taglist,image-orientation=rotate-90", to=(360, 640))


def scalings():
    """What hipconvertscale does too, as pairs of the plugin's workload and that element's."""
    for form, size, to, axes in (
        ("NV12", (320, 240), SMALL, w.SAME),
        ("NV12", HD, SMALL, w.SAME),
        ("NV12", HD, HD, w.SAME),
        ("NV12", UHD, (640, 640), w.SAME),
        ("NV12", (640, 480), HD, w.SAME),
        ("NV12", HD, HD, w.TO_PACKED),
        ("BGRx", HD, (640, 640), w.SAME),
    ):
        ours = w.convert(to, False, 1, size, form, "uint8", axes)
        result = f"format={'RGBP' if axes == w.SAME else 'RGB'},width={to[0]},height={to[1]}"
        yield (
            ours,
            ours.feed
            | {
                "memory": "hipupload",
                "pipeline": "hipconvertscale name=in add-borders=false"
                f" ! video/x-raw(memory:HIPMemory),{result}",
            },
        )


def brightened_frame(form, size=HD, properties="", result=None, **feed):
    details = [result and f"to {result}", properties, *(f"{k} {v}" for k, v in feed.items())]
    title = ", ".join(filter(None, [f"brightness {size[0]}x{size[1]} {form}", *details]))
    wanted = f"video/x-raw,format={result or form}"
    element = f"hipbrightness {w.LEVELS} {properties}"
    workload = w.on_frames(title, element, form, size, 1, wanted, "uint8", **feed)
    if "10LE" in form:
        return replace(workload, result_type="uint16", tolerance=64 if "P010" in form else 1)
    return workload


def with_properties(workload, words, properties):
    element = f"{workload.element} {properties}"
    return replace(workload, title=f"{workload.title}, {words}", operation=None, element=element)


def brightenings():
    yield from map(brightened_frame, FORMATS)
    for form in "NV12", "RGB":
        yield brightened_frame(form, UHD)
        yield brightened_frame(form, UHD, ROI)
        yield brightened_frame(form, (3839, 2159), padding=1)
    yield brightened_frame("NV12", (320, 240))
    yield brightened_frame("NV12", properties="auto=true")
    yield brightened_frame("RGB", properties="auto=true")
    yield brightened_frame("RGB", UHD, result="RGBP")
    yield brightened_frame("BGRP", ODD, result="RGB")

    packed, planar = (32, 224, 224, 3), (32, 3, 224, 224)
    for dtype in "uint8", "int8", "float16", "bfloat16", "float32":
        yield w.brightness(planar, dtype)
    yield w.brightness((1, 3, 224, 224), "float32")
    yield w.brightness((256, 224, 224, 3))
    yield w.brightness((32, 299, 299, 3), "float16")
    yield w.brightness((64, 299, 299, 3), axes=w.TO_PLANAR)
    yield w.brightness((64, 3, 299, 299), axes=w.TO_PACKED)
    yield w.brightness(packed, "float32", w.TO_PLANAR)
    yield w.brightness(planar, "float16", w.TO_PACKED)
    rows = range(64)
    many = replace(w.brightness((len(rows), 299, 299, 3)), tolerance=1)
    alphas, betas = w.listed(0.5 + row / 64 for row in rows), w.listed(rows)
    rois = w.listed(w.listed((row, row // 2, 151 + row, 200)) for row in rows)
    yield with_properties(many, "levels for each image", f"alphas={alphas} betas={betas}")
    yield with_properties(many, "a region for each image", f"rois={rois}")


def searches():
    for classes in 2, 3, 21, 80, 151, 1000, 100_000:
        yield w.argmax((8_000_000 // classes, classes), 1)
    for rows, classes in (1, 2), (1, 1000), (1, 100_000), (256, 1000), (256, 100_000), (7, 21843):
        yield w.argmax((rows, classes), 1, "float32", "int64")
    for dims in (
        (8, 2, 1024, 1024),
        (1, 21, 513, 513),
        (8, 19, 257, 257),
        (1, 150, 128, 128),
        (8, 80, 8400),
        (256, 1000, 49),
        (1, 100_000, 64),
        (8, 100_000, 3),
    ):
        yield w.argmax(dims, 1)
    for dtype in "uint8", "int32", "bfloat16", "float32", "float64":
        yield w.argmax((4, 21, 256, 256), 1, dtype)
        yield w.argmax((4096, 1001), 1, dtype)
    yield w.argmax((4, 21, 513, 513), 1, index="uint8")
    yield w.argmax((1, 513, 513, 21), 3, "float32", "int64")


def rankings():
    for dims in (1, 2), (1, 1000), (1, 100_000), (256, 2), (32, 21843), (256, 100_000):
        yield w.classify(dims, min(w.TOP_K, dims[1]))
        yield w.multinomial(dims)
    yield w.classify((256, 1001), dtype="float16")
    yield w.classify((32, 1000), top_k=100)
    yield w.multinomial((256, 1001), dtype="float16")
    yield w.multinomial((32, 1000), samples=4096)
    yield from map(w.isinf, [(1, 2), (1, 100_000), (256, 1001), (256, 100_000)])
    yield w.isinf((255, 21843), "float16")


def cases():
    """Pairs of a workload and, where hipconvertscale is a peer, its case."""
    for group in conversions, brightenings, searches, rankings:
        yield from ((workload, None) for workload in group())
    yield from scalings()
