"""JAX, compiled by XLA. It has no events, so it is timed by the clock over many launches."""

import os
from functools import partial
from time import perf_counter

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

import jax
import jax.numpy as jnp

import workloads as w

RUNS = 100
COMPILED = {}

if jax.default_backend() == "cpu":
    raise ImportError("JAX sees no GPU")


def convert(frames, size, antialias):
    def resize(planes):
        shape = (len(planes), *size, *planes.shape[3:])
        return jax.image.resize(planes.astype(jnp.float32), shape, "linear", antialias)

    height = frames.shape[1] * 2 // 3
    luma = (resize(frames[:, :height]) - 16) * (255 / 219)
    chroma = (resize(frames[:, height:].reshape(len(frames), height // 2, -1, 2)) - 128) / 224
    to_rgb = 255 * jnp.array([[0, -0.187324, 1.8556], [1.5748, -0.468124, 0]])
    rgb = luma[..., None] + chroma[..., :1] * to_rgb[0] + chroma[..., 1:] * to_rgb[1]
    rgb = (rgb.clip(0, 255) * w.ALPHA + w.BETA).clip(0, 255) / 255
    return ((rgb - jnp.array(w.MEAN)) / jnp.array(w.STD)).astype(jnp.float16).transpose(0, 3, 1, 2)


def brightness(images, axes):
    result = (images * jnp.float32(w.ALPHA) + w.BETA).round().clip(0, 255).astype(jnp.uint8)
    return result.transpose(axes)


def argmax(values, axis):
    return values.argmax(axis)


def isinf(values):
    return jnp.isinf(values)


def version():
    return jax.__version__


def prepare(workload):
    if workload.title not in COMPILED:
        function = jax.jit(partial(globals()[workload.operation], **workload.options))
        values = jax.ShapeDtypeStruct(workload.dims, workload.dtype)
        COMPILED[workload.title] = function.lower(values).compile()


def time(workload):
    prepare(workload)
    function = COMPILED[workload.title]
    inputs = [jnp.array(workload.input) for _ in range(2)]
    # The allocator grows while the first launches queue up.
    for _ in range(2):
        start = perf_counter()
        for run in range(RUNS):
            result = function(inputs[run % 2])
        result.block_until_ready()
    return (perf_counter() - start) / RUNS * 1e6
