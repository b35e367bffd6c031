"""NVIDIA's CV-CUDA on the conversions, with PyTorch's memory and timing.

Its fused operator makes float32 with one scale for all channels, and the brightness is left out.
That operator does not antialias, so then another resizes before it.
"""

from functools import partial

import cvcuda
import torch

import workloads as w
from peer_torch import gpu_time, on_device

LINEAR = cvcuda.Interp.LINEAR
TORCH_STREAM = torch.cuda.Stream()
STREAM = cvcuda.as_stream(TORCH_STREAM.cuda_stream)


def version():
    return cvcuda.__version__


def prepare(_workload):
    torch.zeros(1, device="cuda")


def wrap(tensor):
    return cvcuda.as_tensor(tensor, "NHWC")


def empty(*dims):
    return torch.empty(dims, dtype=torch.uint8, device="cuda")


def wrap_nv12(frames):
    """The whole, the luma and the chroma."""
    height = frames.shape[1] * 2 // 3
    parts = frames[..., None], frames[:, :height, :, None], frames[:, height:].unflatten(2, (-1, 2))
    return [*map(wrap, parts)]


def time(workload, way):
    (height, width), antialias = workload.options["size"], workload.options["antialias"]
    rgb = wrap(empty(w.FRAMES, w.HEIGHT, w.WIDTH, 3))
    small_rgb = wrap(empty(w.FRAMES, height, width, 3))
    small, *small_planes = wrap_nv12(empty(w.FRAMES, height * 3 // 2, width))
    result = cvcuda.as_tensor(torch.empty(w.FRAMES, 3, height, width, device="cuda"), "NCHW")

    to_rgb = partial(cvcuda.cvtcolor_into, code=cvcuda.ColorConversion.YUV2RGB_NV12, stream=STREAM)
    resize = partial(
        cvcuda.hq_resize_into, antialias=antialias, interpolation=LINEAR, stream=STREAM
    )

    def finish(source):
        levels = {"scale": 1 / 255 / w.STD[0], "offset": -w.MEAN[0] / w.STD[0]}
        cvcuda.resize_crop_convert_reformat_into(
            result, source, (width, height), LINEAR, (0, 0), **levels, stream=STREAM
        )

    def colours_first(frames, *_):
        to_rgb(rgb, frames)
        if way == "pillow":
            cvcuda.pillowresize_into(small_rgb, rgb, cvcuda.Format.RGB8, LINEAR, stream=STREAM)
        elif antialias:
            resize(small_rgb, rgb)
        finish(small_rgb if antialias else rgb)

    def planes_first(_, *planes):
        """The small picture is NV12 again, so it has a quarter of the plugin's chroma."""
        for target, source in zip(small_planes, planes, strict=True):
            resize(target, source)
        to_rgb(small_rgb, small)
        finish(small_rgb)

    wrapped = {}

    def run(frames):
        if frames.data_ptr() not in wrapped:
            wrapped[frames.data_ptr()] = wrap_nv12(frames)
        (planes_first if way == "planes" else colours_first)(*wrapped[frames.data_ptr()])

    with torch.cuda.stream(TORCH_STREAM):
        return gpu_time(run, on_device(workload), workload.runs)
