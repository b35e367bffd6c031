"""JAX, compiled by XLA. It has no events, so it is timed by the clock over launches back to back."""

import os
import time
from functools import partial

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

import jax
import jax.numpy as jnp

import workloads as w

RUNS = 200

if jax.default_backend() == "cpu":
    raise ImportError("JAX sees no GPU")


def convert(frames, size, antialias):
    def resize(planes):
        shape = (len(planes), *size, *planes.shape[3:])
        return jax.image.resize(planes.astype(jnp.float32), shape, "linear", antialias)

    luma = (resize(frames[:, : w.HEIGHT]) - 16) * (255 / 219)
    chroma = (resize(frames[:, w.HEIGHT :].reshape(len(frames), w.HEIGHT // 2, -1, 2)) - 128) / 224
    to_rgb = 255 * jnp.array([[0, -0.187324, 1.8556], [1.5748, -0.468124, 0]])
    rgb = luma[..., None] + chroma[..., :1] * to_rgb[0] + chroma[..., 1:] * to_rgb[1]
    rgb = (rgb.clip(0, 255) * w.ALPHA + w.BETA).clip(0, 255) / 255
    return ((rgb - jnp.array(w.MEAN)) / jnp.array(w.STD)).astype(jnp.float16).transpose(0, 3, 1, 2)


def brightness(images, planar):
    result = (images * jnp.float32(w.ALPHA) + w.BETA).round().clip(0, 255).astype(jnp.uint8)
    return result.transpose(0, 3, 1, 2) if planar else result


def argmax(values, axis):
    return values.argmax(axis)


def isinf(values):
    return jnp.isinf(values)


def times(workload):
    """The workloads that take less than a launch from Python cannot be timed so."""
    if workload.operation not in globals():
        return {}
    function = jax.jit(partial(globals()[workload.operation], **workload.options))
    inputs = [jnp.array(workload.input) for _ in range(2)]
    function(inputs[0]).block_until_ready()
    start = time.perf_counter()
    for run in range(RUNS):
        result = function(inputs[run % 2])
    result.block_until_ready()
    return {"XLA": (time.perf_counter() - start) / RUNS * 1e6}
