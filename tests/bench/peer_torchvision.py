"""torchvision's roi_align on the planes of an NV12 frame, and the right result for its boxes."""

from functools import partial

import torch
import torchvision

import peer_torch
import workloads as w


def version():
    return torchvision.__version__


def crops(frame, corners, size):
    """Each output is the mean of samples about a pixel apart: roi_align's own antialiasing."""
    align = partial(torchvision.ops.roi_align, boxes=corners, output_size=size, aligned=True)
    luma, pairs = peer_torch.planes(frame)
    return peer_torch.colours(align(luma), align(pairs, spatial_scale=0.5))


def time(workload):
    boxes = workload.options["boxes"]
    corners = [(0, x, y, x + width, y + height) for x, y, width, height in boxes]
    cut = partial(
        crops, corners=torch.tensor(corners).float().cuda(), size=workload.options["size"]
    )
    return peer_torch.gpu_time(cut, peer_torch.on_device(workload), workload.runs)


def save_result(workload, path):
    """roi_align reads beyond a box and has another filter, so each crop is resized by itself."""
    frame = peer_torch.on_device(workload)
    with path.open("wb") as file:
        for x, y, width, height in workload.options["boxes"]:
            luma = frame[:, y : y + height]
            chroma = frame[:, w.HEIGHT + y // 2 : w.HEIGHT + (y + height) // 2]
            crop = torch.cat([luma, chroma], 1)[:, :, x : x + width]
            peer_torch.convert(crop, workload.options["size"], True).cpu().numpy().tofile(file)
