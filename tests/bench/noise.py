"""Random input, in files that the C programs and the peers map."""

import numpy as np

from programs import scratch

BLOCK = 1 << 22


def storage(dtype):
    """NumPy has no bfloat16."""
    return np.dtype("int16" if dtype == "bfloat16" else dtype)


def as_floats(values, dtype):
    if dtype == "bfloat16":
        return (values.astype(np.int32) << 16).view(np.float32)
    return values.astype(np.float32)


def block(dtype, infinities, number):
    random = np.random.default_rng(number)
    if dtype == "uint8":
        return random.integers(0, 256, BLOCK, np.uint8)
    values = random.standard_normal(BLOCK, np.float32)
    if infinities:
        values[np.abs(values) > 2] *= np.inf
    if dtype == "bfloat16":
        return (values.view(np.int32) >> 16).astype(np.int16)
    return values.astype(dtype)


def path(dtype, infinities=False):
    """Integers of every type are random bytes."""
    return scratch() / (f"noise-{dtype}-{infinities}" if "float" in dtype else "noise")


def make(dtype, count, infinities=False):
    """Makes the file hold at least `count` values. Floats are normal, about 0."""
    size = count * storage(dtype).itemsize
    with path(dtype, infinities).open("ab") as file:
        while file.tell() < size:
            file.write(block(dtype if "float" in dtype else "uint8", infinities, file.tell()))
