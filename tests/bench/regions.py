"""The R rows: the GPU time of cutting objects from one frame, beside torchvision's roi_align."""

import random
from dataclasses import replace
from functools import partial

import kernels
import peers
import workloads as w

SIDE = 224
CROPS = {"R1": 4, "R2": 64}


def draw_boxes(count):
    """From distant people to near ones. Even numbers keep the peers' chroma aligned."""
    draw = partial(random.Random(count).randrange, step=2)
    sizes = [(draw(40, 400), draw(80, 800)) for _ in range(count)]
    return [(draw(0, w.WIDTH - size[0]), draw(0, w.HEIGHT - size[1]), *size) for size in sizes]


def as_words(boxes):
    return " ".join(str(value) for box in boxes for value in box)


def workload_of(boxes):
    frame = w.convert((SIDE, SIDE), frames=1, properties="regions=objects", memory="hipupload")
    return replace(
        frame,
        title=f"{len(boxes)} objects of 1080p NV12 to {SIDE}x{SIDE} float16, antialiased",
        feed=frame.feed | {"objects": as_words(boxes)},
        wanted=w.tensor_caps("float16", (0, 3, SIDE, SIDE)),
        options={"size": (SIDE, SIDE), "boxes": boxes},
    ).with_input()


def run(name, settings):
    workload = workload_of(draw_boxes(CROPS[name]))
    reference = partial(kernels.peer_result, "peer_torchvision", workload)
    row = kernels.measure(settings, workload, reference)
    # That is the time to copy the whole frame, of which the objects are a part.
    row.pop("limit", None)
    if settings.peers:
        peers.add(row, "roi_align", partial(peers.call, "peer_torchvision", "time", workload))
    return row


ROWS = dict.fromkeys(CROPS, run)
