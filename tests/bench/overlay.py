"""The GPU time of drawing objects, with their labels, on a frame."""

from dataclasses import replace
from functools import partial

import kernels
import regions
import sweep
import workloads as w

OBJECTS = 20


def run(_name, settings):
    title = f"hipoverlay, {OBJECTS} objects on a 1080p NV12 frame"
    objects = regions.as_words(regions.draw_boxes(OBJECTS))
    size = (w.WIDTH, w.HEIGHT)
    workload = w.on_frames(
        title, "hipoverlay", "NV12", size, 1, "video/x-raw", "uint8", objects=objects
    )
    workload = replace(workload, tolerance=0).with_input()
    row = kernels.measure(settings, workload, partial(sweep.cpu_result, settings, workload))
    # Only the pixels that are drawn on are read.
    row.pop("limit", None)
    return row


ROWS = {"O1": run}
