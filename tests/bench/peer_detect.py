"""A YOLOv8's decoding in PyTorch, with torchvision's batched NMS. The objects stay on the GPU."""

import numpy as np
import torch
from torchvision.ops import batched_nms, nms

import peer_torch
from detect import IOU, MOST, SIDE, THRESHOLD

version = peer_torch.version


def candidates(output):
    """Only those that pass are gathered, decoded and given a class."""
    image, cell = (output[:, 4:].amax(1) >= THRESHOLD).nonzero(as_tuple=True)
    values = output[image, :, cell].float()
    scores, classes = values[:, 4:].max(1)
    centres, halves = values[:, :2], values[:, 2:4] / 2
    return image, torch.cat([centres - halves, centres + halves], 1), scores, classes


def whole_batch(output):
    """One NMS, with the images moved apart downwards and the classes sideways. This is the trick of
    batched_nms, which gives it up for a loop over the classes when there are many boxes."""
    image, boxes, scores, classes = candidates(output)
    kept = nms(boxes + torch.stack([classes, image, classes, image], 1) * 2 * SIDE, scores, IOU)
    return image[kept], boxes[kept], scores[kept], classes[kept]


def image_by_image(output):
    image, boxes, scores, classes = candidates(output)
    counts = image.bincount(minlength=len(output)).tolist()
    found = []
    for own in zip(*(part.split(counts) for part in (boxes, scores, classes)), strict=True):
        kept = batched_nms(*own, IOU)[:MOST]
        found.append([part[kept] for part in own])
    return found


def load(workload):
    output = np.fromfile(workload.source, workload.dtype).reshape(workload.dims)
    return torch.from_numpy(output).cuda()


def objects(workload):
    """For each image, rows of corners, score and class, on which both ways agree."""
    output = load(workload)
    image, *parts = whole_batch(output)
    found = image_by_image(output)
    for index, (_, scores, _) in enumerate(found):
        if not torch.equal(scores, parts[1][image == index]):
            raise ValueError("PyTorch's two ways differ")
    return [torch.column_stack([boxes.clamp(0, SIDE), *rest]).tolist() for boxes, *rest in found]


def time(workload, way):
    function = {"whole batch": whole_batch, "image by image": image_by_image}[way]
    return peer_torch.gpu_time(function, load(workload))
