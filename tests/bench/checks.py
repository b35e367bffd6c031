"""Checks of results. Each raises WrongError, with what is wrong."""

import json

import numpy as np

import noise
from programs import explain


class WrongError(Exception):
    pass


def judge(row, check):
    """Notes in the row whether `check` passes, fails, or cannot be made here."""
    try:
        check()
        row["checked"] = True
    except WrongError as error:
        row["wrong"] = str(error)
    except Exception as error:
        row["checked"] = False
        row.setdefault("failures", {})["the check"] = explain(error)


def same_values(path, reference, dtype, tolerance):
    ours, theirs = (np.fromfile(file, noise.storage(dtype)) for file in (path, reference))
    if ours.size != theirs.size:
        raise WrongError(f"{ours.size} values, for the reference's {theirs.size}")
    differ = ours.view(f"u{ours.itemsize}") != theirs.view(f"u{ours.itemsize}")
    if not differ.any():
        return
    errors = np.abs(noise.as_floats(ours[differ], dtype) - noise.as_floats(theirs[differ], dtype))
    if not tolerance or not errors.max() <= tolerance:
        raise WrongError(
            f"{errors.size} values differ from the reference, by up to {errors.max():g}"
        )


def read_classes(path):
    """The classes of each line that hipeventsink wrote."""
    return [json.loads(line).get("classes", []) for line in path.read_text().splitlines()]


def best_classes(classes, scores, top_k, tolerance):
    """Of scores within the relative `tolerance`, either may come first."""
    indices, given = ([entry[key] for entry in classes] for key in ("index", "score"))
    best = np.sort(np.partition(scores, -top_k)[-top_k:])[::-1]
    if len(set(indices)) != top_k or not all(
        np.allclose(given, right, rtol=tolerance, atol=1e-7) for right in (scores[indices], best)
    ):
        raise WrongError(f"the classes {indices[:5]} with {given[:5]}, for scores of {best[:5]}")


def softmax(workload):
    weights = np.exp(noise.as_floats(workload.input, workload.dtype))
    return weights / weights.sum(1, np.float64, keepdims=True).astype(np.float32)


def classes_of_rows(workload, path):
    rows = read_classes(path)
    if len(rows) != workload.dims[0]:
        raise WrongError(f"{len(rows)} rows of classes")
    for classes, scores in zip(rows, softmax(workload), strict=True):
        best_classes(classes, scores, workload.options["top_k"], tolerance=1e-3)


def uniforms(rows, samples):
    """hipmultinomial's numbers for the first tensor, with the seed 0: Philox4x32-10."""
    b, a = np.indices((rows, samples), np.uint64)
    c = d = np.zeros_like(a)
    low = np.uint64(0xFFFFFFFF)
    for step in range(10):
        first, second = a * np.uint64(0xD2511F53), c * np.uint64(0xCD9E8D57)
        keys = [np.uint64(step * bump) & low for bump in (0x9E3779B9, 0xBB67AE85)]
        a, b, c, d = (
            second >> 32 ^ b ^ keys[0],
            second & low,
            first >> 32 ^ d ^ keys[1],
            first & low,
        )
    return a / 2.0**32 + b / 2.0**64


def draws(workload, path):
    (rows, classes), samples = workload.dims, workload.options["samples"]
    drawn = np.fromfile(path, np.int32)
    if drawn.size != rows * samples or drawn.min() < 0 or drawn.max() >= classes:
        raise WrongError(f"{drawn.size} draws, from {drawn.min()} to {drawn.max()}")
    weights = softmax(workload)
    ends, widths = (
        np.take_along_axis(values, drawn.reshape(rows, samples), 1)
        for values in (weights.cumsum(1, np.float64), weights)
    )
    past = ends - uniforms(rows, samples)
    if wrong := np.count_nonzero((past < -1e-6) | (past > widths + 1e-6)):
        raise WrongError(f"{wrong} draws differ from NumPy's")
