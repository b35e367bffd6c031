"""The D rows: the GPU time of hipdetect on a YOLOv8's output, beside PyTorch and a copy."""

import contextlib
import json
from functools import partial

import numpy as np

import checks
import kernels
import peers
import workloads as w
from programs import scratch

CLASSES, SIDE, STRIDES = 80, 640, (8, 16, 32)
THRESHOLD, IOU, MOST = 0.25, 0.45, 300
OBJECTS, CELLS_PER_OBJECT = 20, 12

# Images, and the type of their values.
BATCHES = {"D1": (32, "float32"), "D2": (32, "float16"), "D3": (1, "float32")}


def cell_centres():
    """Of all cells, as (2, candidates)."""
    grids = [(np.mgrid[: SIDE // s, : SIDE // s][::-1].reshape(2, -1) + 0.5) * s for s in STRIDES]
    return np.concatenate(grids, axis=1)


def make_output(images, dtype):
    """Faint scores everywhere, and around each object a dozen cells that nearly agree on it."""
    random = np.random.default_rng(0)
    centres = cell_centres()
    output = random.random((images, 4 + CLASSES, centres.shape[1]), np.float32) / 100
    output[:, :2] = centres
    output[:, 2:4] = random.uniform(8, 64, output[:, 2:4].shape)
    for image in output:
        # Each differs, in float16 too, as PyTorch does not say which of equal scores wins.
        scores = random.choice(np.arange(200, 1000), (OBJECTS, CELLS_PER_OBJECT), False) / 1024
        for own in scores:
            box = np.concatenate([random.uniform(60, SIDE - 60, 2), random.uniform(30, 200, 2)])
            cells = np.argsort(np.hypot(*(centres - box[:2, None])))[:CELLS_PER_OBJECT]
            image[:4, cells] = box[:, None] + random.normal(0, 2, (4, CELLS_PER_OBJECT))
            image[4 + random.integers(6) ** 2, cells] = own
    return output.astype(dtype)


def make_workload(name):
    images, dtype = BATCHES[name]
    output = make_output(images, dtype)
    source = scratch() / "candidates"
    output.tofile(source)
    caps = w.tensor_caps(dtype, output.shape)
    return w.Workload(
        title=f"hipdetect on {output.shape} {dtype}, with {OBJECTS} objects in an image",
        operation="detect",
        element=f"hipdetect threshold={THRESHOLD} iou={IOU} max-objects={MOST} "
        f"image-width={SIDE} image-height={SIDE} post-messages=false",
        feed={"caps": caps, "memory": "offered", "buffers": 1, "size": output.nbytes},
        dtype=dtype,
        dims=output.shape,
        wanted="tensor/strided",
        result_type=dtype,
        source=source,
    )


def read_objects(path):
    """For each image, rows of corners, score and class."""
    images = [json.loads(line).get("objects", []) for line in path.read_text().splitlines()]
    return [
        [[x, y, x + w, y + h, o["score"], o["index"]] for o in image for x, y, w, h in [o["box"]]]
        for image in images
    ]


def check_objects(settings, workload, backend="hip"):
    lines = scratch() / "objects"
    lines.unlink(missing_ok=True)
    kernels.run_element(settings, workload, backend, f'hipeventsink name=out location="{lines}"')
    ours, theirs = read_objects(lines), peers.call("peer_detect", "objects", workload)
    if list(map(len, ours)) != list(map(len, theirs)):
        raise checks.WrongError("the numbers of objects differ from PyTorch's")
    errors = np.abs(np.concatenate(ours) - np.concatenate(theirs))
    if errors[:, :4].max() > 0.501 or errors[:, 4:].max() > 1e-6:
        raise checks.WrongError("boxes, scores or classes differ from PyTorch's")


def run(name, settings):
    workload = make_workload(name)
    row = {"title": workload.title, "unit": "us", "peers": {}}
    checks.judge(row, partial(check_objects, settings, workload))
    ours = kernels.run_element(settings, workload, runs=workload.runs)
    row["ours"] = ours["us"]
    with peers.attempt(row, "the copy rate"), contextlib.suppress(peers.AbsentError):
        row["limit"] = ("copy", ours["read"] / kernels.copy_rate())
    for way in ("whole batch", "image by image") if settings.peers else ():
        peers.add(row, f"PyTorch {way}", partial(peers.call, "peer_detect", "time", workload, way))
    return row


ROWS = dict.fromkeys(BATCHES, run)
