"""Values of each type, and files of random ones that the C programs and the peers map."""

import numpy as np

from programs import scratch

BLOCK = 1 << 22


def storage(dtype):
    """NumPy has no bfloat16, so that is held as its bits."""
    return np.dtype("int16" if dtype == "bfloat16" else dtype)


def encode(values, dtype):
    if dtype == "bfloat16":
        return (values.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
    return values.astype(dtype)


def decode(stored, dtype):
    if dtype == "bfloat16":
        return (stored.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    return stored.view(dtype)


def as_floats(values, dtype):
    return decode(values, dtype).astype(np.float32)


def block(dtype, infinities, number):
    random = np.random.default_rng(number)
    if dtype == "uint8":
        return random.integers(0, 256, BLOCK, np.uint8)
    values = random.standard_normal(BLOCK, np.float32)
    if infinities:
        values[np.abs(values) > 2] *= np.inf
    return encode(values, dtype)


def path(dtype, infinities=False):
    """Integers of every type are random bytes."""
    return scratch() / (f"noise-{dtype}-{infinities}" if "float" in dtype else "noise")


def make(dtype, count, infinities=False):
    """Makes the file hold at least `count` values. Floats are normal, about 0."""
    size = count * storage(dtype).itemsize
    with path(dtype, infinities).open("ab") as file:
        while file.tell() < size:
            file.write(block(dtype if "float" in dtype else "uint8", infinities, file.tell()))
