"""PyTorch, eager and compiled. Its eager results are also what the plugin's are checked against."""

import itertools
import os
import statistics
from functools import partial

# Each compilation has a process already.
os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")

import torch
import torch.nn.functional as functional

import workloads as w

HOLD_CYCLES = 2_000_000
FLUSH_BYTES = 128 << 20
COMPILED = {}

if not torch.cuda.is_available():
    raise ImportError("PyTorch sees no GPU")


def version():
    return f"{torch.__version__}, CUDA {torch.version.cuda}"


def gpu_time(function, tensor, runs=11):
    """As kernel-time does it: two inputs in turn, queued behind a hold, between events."""
    inputs = itertools.cycle([tensor, tensor.clone()])
    flushes = 2 * tensor.nbytes < FLUSH_BYTES
    flushed = torch.empty(FLUSH_BYTES * flushes, dtype=torch.uint8, device="cuda")
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    times = []
    for _ in range(runs):
        flushed.zero_()
        torch.cuda._sleep(HOLD_CYCLES)
        start.record()
        function(next(inputs))
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) * 1000)
    return statistics.median(times)


def on_device(workload):
    return torch.from_numpy(workload.input).view(getattr(torch, workload.dtype)).cuda()


def copy_rate():
    """Bytes read and written in a microsecond."""
    source = torch.randint(0, 256, (1 << 30,), dtype=torch.uint8, device="cuda")
    return 2 * source.nbytes / gpu_time(torch.empty_like(source).copy_, source)


def upload_rate():
    """Bytes from pinned memory in a microsecond."""
    source = torch.zeros(1 << 28, dtype=torch.uint8, pin_memory=True)
    target = source.cuda()
    return source.nbytes / gpu_time(lambda to: to.copy_(source, non_blocking=True), target)


def planes(frames):
    """The luma and the chroma of NV12, as floats."""
    height = frames.shape[1] * 2 // 3
    pairs = frames[:, height:].unflatten(2, (-1, 2)).permute(0, 3, 1, 2)
    return frames[:, None, :height].float(), pairs.float()


def colours(luma, pairs):
    luma = luma[:, 0].sub(16) * (255 / 219)
    blue, red = pairs.sub(128).mul(255 / 224).unbind(1)
    rgb = (luma + 1.5748 * red, luma - 0.187324 * blue - 0.468124 * red, luma + 1.8556 * blue)
    channels = [
        ((colour.clamp(0, 255) * w.ALPHA + w.BETA).clamp(0, 255) / 255 - mean) / std
        for colour, mean, std in zip(rgb, w.MEAN, w.STD, strict=True)
    ]
    return torch.stack(channels, 1).half()


def convert(frames, size, antialias):
    """Resizes the planes first, so that the colours are worked out on the small picture."""
    resize = partial(functional.interpolate, size=size, mode="bilinear", antialias=antialias)
    luma, pairs = planes(frames)
    return colours(resize(luma), resize(pairs))


def brightness(images, axes):
    if images.is_floating_point():
        result = images.mul(w.ALPHA).add(w.BETA / 255).clamp(0, 1)
    else:
        result = images.mul(w.ALPHA).add(w.BETA).round().clamp(0, 255).byte()
    return result.permute(axes).contiguous()


def argmax(values, axis):
    return values.argmax(axis)


def classify(logits, top_k):
    return logits.softmax(1).topk(top_k)


def multinomial(logits, samples):
    return logits.softmax(1).multinomial(samples, replacement=True)


def isinf(values):
    return values.isinf()


def formulation(workload):
    return partial(globals()[workload.operation], **workload.options)


def save_result(workload, path):
    result = formulation(workload)(on_device(workload)).cpu().numpy()
    result.astype(workload.result_type, copy=False).tofile(path)


def time(workload):
    return gpu_time(formulation(workload), on_device(workload), workload.runs)


def prepare(workload):
    """Compiles. The indices of argmax become the plugin's 32 bits, which is less to write."""
    if workload.title not in COMPILED:
        eager = formulation(workload)
        function = (lambda values: eager(values).int()) if workload.operation == "argmax" else eager
        compiled = torch.compile(function, dynamic=False)
        compiled(torch.ones(workload.dims, dtype=getattr(torch, workload.dtype), device="cuda"))
        torch.cuda.synchronize()
        COMPILED[workload.title] = compiled


def time_compiled(workload):
    prepare(workload)
    return gpu_time(COMPILED[workload.title], on_device(workload), workload.runs)
