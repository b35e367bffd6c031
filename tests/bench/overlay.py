"""The GPU time that hipoverlay adds when a mask covers the whole frame, which is its most work."""

import numpy as np

import checks
import workloads as w
from programs import SINK, kernel_time, scratch

# The class of a pixel is its strongest colour.
SEGMENT = "hiptensorconvert name=in filter=nearest backend={0} ! hipargmax axis=1 backend={0}"
DRAW = " ! hipoverlay draw=masks backend={0}"
RED, GREEN, BLUE = (90, 240), (54, 34), (240, 110)


def stripes():
    """An NV12 frame of clear colours, about which no rounding leaves a doubt."""
    path = scratch() / "stripes"
    colours = np.array([RED, GREEN, BLUE], np.uint8)[np.arange(w.WIDTH // 2) // 40 % 3]
    luma = np.full(w.WIDTH * w.HEIGHT, 110, np.uint8)
    np.concatenate([luma, np.tile(colours.ravel(), w.HEIGHT // 2)]).tofile(path)
    return path


def run(_name, settings):
    feed = {"caps": w.frame_caps("NV12", w.WIDTH, w.HEIGHT), "memory": "offered", "buffers": 1}

    def through(elements, backend="hip", **case):
        pipeline = f"{elements.format(backend)} ! video/x-raw ! {SINK}"
        return kernel_time(
            settings.build, backend, pipeline=pipeline, input=stripes(), **feed, **case
        )["us"]

    result, reference = scratch() / "result", scratch() / "reference"
    added = through(SEGMENT + DRAW, runs=41, output=result) - through(SEGMENT, runs=41)
    through(SEGMENT + DRAW, "cpu", runs=0, output=reference)
    title = "a mask over a 1080p NV12 frame, with the copy of a shared frame"
    row = {"title": title, "unit": "us", "ours": added, "peers": {}}
    checks.judge(row, lambda: checks.same_values(result, reference, "uint8", 0))
    return row


ROWS = {"O1": run}
