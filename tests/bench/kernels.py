"""The K rows: GPU time of each operation, through its element, beside its peers and the copy rate."""

import importlib
from functools import cache

import numpy as np

import workloads as w
from programs import SINK, measure

PEERS = {"peer_torch": "PyTorch", "peer_jax": "XLA", "peer_npp": "NPP"}


@cache
def peer(module):
    try:
        return importlib.import_module(module)
    except ImportError:
        return None


@cache
def copy_rate():
    return peer("peer_torch") and peer("peer_torch").copy_rate()


def check(workload, path):
    """Whether the result could be checked. A wrong one ends the run."""
    if workload.tolerance is None or not peer("peer_torch"):
        return False
    dtype, dims = workload.result
    ours, theirs = np.fromfile(path, dtype).reshape(dims), peer("peer_torch").result(workload)
    if workload.tolerance:
        right = np.abs(ours.astype(np.float32) - theirs).max() <= workload.tolerance
    else:
        right = np.array_equal(ours, theirs)
    if not right:
        raise SystemExit(f"The result differs from PyTorch's: {workload.title}")
    return True


def run(name, settings):
    workload = w.WORKLOADS[name]
    source, result = settings.scratch / "input", settings.scratch / "result"
    workload.input.tofile(source)
    if workload.operation == "convert":
        feed = (w.NV12, "hipupload", source, w.FRAMES)
    else:
        feed = (w.tensor_caps(workload.dtype, workload.dims), "offered", source, 1)
    wanted = w.tensor_caps(*workload.result) if workload.result else "tensor/strided"
    pipeline = f"{workload.elements} ! {wanted} ! {SINK}"
    row = {"title": workload.title, "unit": "us", "peers": {}}
    row["ours"] = measure(settings.build, "kernel-time", *feed, pipeline, result)["us"]
    row["checked"] = check(workload, result)
    if copy_rate():
        row["limit"] = ("copy", workload.bytes / copy_rate())
    for module, title in PEERS.items() if settings.peers else ():
        row["peers"] |= peer(module).times(workload) if peer(module) else {title: None}
    return row


ROWS = dict.fromkeys(w.WORKLOADS, run)
