"""PyTorch, eager and compiled. Its eager results are also what the plugin's are checked against."""

import itertools
import statistics
from functools import partial

import torch
import torch.nn.functional as functional

import workloads as w

RUNS = 41
HOLD_CYCLES = 2_000_000

if not torch.cuda.is_available():
    raise ImportError("PyTorch sees no GPU")


def gpu_time(function, tensor):
    """As kernel-time does it: two inputs in turn, queued behind a hold, between events."""
    inputs = itertools.cycle([tensor, tensor.clone()])
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    times = []
    for _ in range(RUNS):
        torch.cuda._sleep(HOLD_CYCLES)
        start.record()
        function(next(inputs))
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) * 1000)
    return statistics.median(times)


def on_device(workload):
    return torch.from_numpy(workload.input).cuda()


def copy_rate():
    """Bytes read and written in a microsecond."""
    source = torch.randint(0, 256, (1 << 30,), dtype=torch.uint8, device="cuda")
    return 2 * source.numel() / gpu_time(torch.empty_like(source).copy_, source)


def convert(frames, size, antialias):
    """Resizes the planes first, so that the colours are worked out on the small picture."""
    resize = partial(functional.interpolate, size=size, mode="bilinear", antialias=antialias)
    luma = resize(frames[:, None, : w.HEIGHT].float())[:, 0].sub(16) * (255 / 219)
    pairs = frames[:, w.HEIGHT :].unflatten(2, (-1, 2)).permute(0, 3, 1, 2)
    blue, red = resize(pairs.float()).sub(128).mul(255 / 224).unbind(1)
    colours = (luma + 1.5748 * red, luma - 0.187324 * blue - 0.468124 * red, luma + 1.8556 * blue)
    channels = [
        ((colour.clamp(0, 255) * w.ALPHA + w.BETA).clamp(0, 255) / 255 - mean) / std
        for colour, mean, std in zip(colours, w.MEAN, w.STD, strict=True)
    ]
    return torch.stack(channels, 1).half()


def brightness(images, planar):
    result = images.float().mul(w.ALPHA).add(w.BETA).round().clamp(0, 255).byte()
    return result.permute(0, 3, 1, 2).contiguous() if planar else result


def argmax(values, axis):
    return values.argmax(axis).int()


def classify(logits):
    return logits.softmax(1).topk(w.TOP_K)


def multinomial(logits):
    return logits.softmax(1).multinomial(w.SAMPLES, replacement=True)


def isinf(values):
    return values.isinf()


def formulation(workload):
    return partial(globals()[workload.operation], **workload.options)


def result(workload):
    return formulation(workload)(on_device(workload)).cpu().numpy()


def times(workload):
    eager, tensor = formulation(workload), on_device(workload)
    torch.compiler.reset()
    compiled = torch.compile(eager, dynamic=False)
    return {"PyTorch": gpu_time(eager, tensor), "torch.compile": gpu_time(compiled, tensor)}
