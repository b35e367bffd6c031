"""NVIDIA's NPP on the conversions, with PyTorch's memory and timing.

NPP has no float16 output and no widened bilinear filter: it makes float32, with its area filter
for antialiasing, and leaves out the brightness. The batch is one tall picture, so each step is one
call.
"""

import ctypes
from ctypes import c_float, c_int, c_size_t, c_void_p

import torch

import workloads as w
from peer_torch import gpu_time, on_device

LINEAR, SUPER = 2, 8


def structure(*types):
    fields = [(f"field{index}", kind) for index, kind in enumerate(types)]
    return type("Structure", (ctypes.Structure,), {"_fields_": fields})


Size, Rect = structure(c_int, c_int), structure(*[c_int] * 4)
StreamContext = structure(c_void_p, *[c_int] * 4, c_size_t, *[c_int] * 4)

try:
    LIBRARIES = [ctypes.CDLL(f"libnpp{part}.so") for part in ("c", "icc", "ig", "idei", "ial")]
except OSError as error:
    raise ImportError(error) from error

GPU = torch.cuda.get_device_properties(0)
CONTEXT = StreamContext(
    torch.cuda.current_stream().cuda_stream,
    0,
    GPU.multi_processor_count,
    GPU.max_threads_per_multi_processor,
    1024,
    48 << 10,
    GPU.major,
    GPU.minor,
)


def call(name, *arguments):
    """A tensor stands for its address and its step, and a list for an array of planes."""
    symbol = f"nppi{name}_Ctx"
    function = next(getattr(library, symbol) for library in LIBRARIES if hasattr(library, symbol))
    values = []
    for argument in arguments:
        if isinstance(argument, list):
            addresses = (c_void_p * len(argument))(*(plane.data_ptr() for plane in argument))
            values += [addresses, step(argument[0])]
        elif isinstance(argument, torch.Tensor):
            values += [c_void_p(argument.data_ptr()), step(argument)]
        else:
            values.append(argument)
    if (status := function(*values, CONTEXT)) < 0:
        raise RuntimeError(f"{symbol} failed with {status}")


def step(picture):
    return picture.stride(0) * picture.element_size()


def size_of(picture):
    return Size(picture.shape[1], picture.shape[0])


def resize(kind, source, target, method):
    def whole(picture):
        return Rect(0, 0, picture.shape[1], picture.shape[0])

    call(
        f"Resize_8u_{kind}R",
        *(source, size_of(source), whole(source)),
        *(target, size_of(target), whole(target)),
        method,
    )


def empty(*dims, dtype=torch.uint8):
    return torch.empty(dims, dtype=dtype, device="cuda")


def version():
    LIBRARIES[0].nppGetLibVersion.restype = ctypes.POINTER(c_int * 3)
    return ".".join(map(str, LIBRARIES[0].nppGetLibVersion().contents))


def prepare(_workload):
    torch.zeros(1, device="cuda")


def time(workload, resizes_planes):
    height, width = workload.options["size"]
    method = SUPER if workload.options["antialias"] else LINEAR
    tall, small_tall = w.FRAMES * w.HEIGHT, w.FRAMES * height
    rgb, small_rgb = empty(tall, w.WIDTH, 3), empty(small_tall, width, 3)
    chroma, small_yuv = empty(2, tall // 2, w.WIDTH // 2), empty(3, small_tall, width)
    planar, result = empty(3, small_tall, width), empty(3, small_tall, width, dtype=torch.float32)
    small = size_of(planar[0])

    def normalise():
        for source, plane, mean, std in zip(planar, result, w.MEAN, w.STD, strict=True):
            black, white = c_float(-mean / std), c_float((1 - mean) / std)
            call("Scale_8u32f_C1R", source, plane, small, black, white)

    def colours_first(frames):
        call("NV12ToRGB_709CSC_8u_P2C3R", [frames[:tall], frames[tall:]], rgb, size_of(rgb))
        resize("C3", rgb, small_rgb, method)
        call("Copy_8u_C3P3R", small_rgb, list(planar), small)
        normalise()

    def planes_first(frames):
        luma = rgb.view(-1, w.WIDTH)[:tall]
        targets = (c_void_p * 3)(*(plane.data_ptr() for plane in (luma, *chroma)))
        steps = (c_int * 3)(w.WIDTH, w.WIDTH // 2, w.WIDTH // 2)
        call("NV12ToYUV420_8u_P2P3R", [frames[:tall], frames[tall:]], targets, steps, size_of(luma))
        for source, target in zip((luma, *chroma), small_yuv, strict=True):
            resize("C1", source, target, method)
        call("YCbCrToRGB_8u_P3R", list(small_yuv), list(planar), small)
        normalise()

    way = planes_first if resizes_planes else colours_first
    return gpu_time(way, on_device(workload).view(-1, w.WIDTH), workload.runs)
