"""The K rows: the GPU time of each operation through its element, beside peers and a copy."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import checks
import peers
import workloads as w
from programs import SINK, UnavailableError, kernel_time, once, scratch

# Without events, XLA cannot be timed on what takes less than a launch from Python.
XLA_OPERATIONS = ("convert", "brightness", "argmax", "isinf")

# It leaves the colours at half the width and height, so it is shown but is no rival.
HALF_COLOUR = "CV-CUDA by planes"


def run_element(settings, workload, backend="hip", sink=SINK, **case):
    pipeline = f"{workload.element} name=in backend={backend} ! {workload.wanted} ! {sink}"
    case = workload.feed | {"input": workload.source, "pipeline": pipeline} | case
    return kernel_time(settings.build, backend, **case)


def check_classes(settings, workload):
    lines = scratch() / "classes"
    lines.unlink(missing_ok=True)
    run_element(settings, workload, sink=f'hipeventsink name=out location="{lines}"')
    checks.classes_of_rows(workload, lines)


@once
def copy_rate():
    return peers.call("peer_torch", "copy_rate")


def measure(settings, workload, reference):
    """The plugin's side of a row. `reference` gives a file with the right result.

    Classes and draws are checked with NumPy instead.
    """
    result = scratch() / "result"
    classifies = workload.operation == "classify"
    ours = run_element(
        settings, workload, runs=workload.runs, output=None if classifies else result
    )
    row = {"title": workload.title, "unit": "us", "ours": ours["us"], "peers": {}}
    checks.judge(
        row,
        {
            "classify": partial(check_classes, settings, workload),
            "multinomial": partial(checks.draws, workload, result),
        }.get(
            workload.operation,
            lambda: checks.same_values(
                result, reference(), workload.result_type, workload.tolerance
            ),
        ),
    )
    # hipclassify passes its input on.
    size = ours["read"] + (0 if classifies else ours["written"])
    with peers.attempt(row, "the copy rate"), contextlib.suppress(peers.AbsentError):
        row["limit"] = ("copy", size / copy_rate())
    return row


def peer_result(module, workload):
    path = scratch() / "reference"
    peers.call(module, "save_result", workload, path)
    return path


def peers_of(name):
    """For each: its module, its process, its function and further arguments."""
    operation = w.WORKLOADS[name].operation
    found = {
        "PyTorch": ("peer_torch", "", "time"),
        "torch.compile": ("peer_torch", name, "time_compiled"),
    }
    if operation in XLA_OPERATIONS:
        found["XLA"] = ("peer_jax", "", "time")
    if operation == "convert":
        found["NPP"] = ("peer_npp", "", "time", False)
        found["NPP by planes"] = ("peer_npp", "", "time", True)
        found["CV-CUDA"] = ("peer_cvcuda", "", "time", "colours")
        found[HALF_COLOUR] = ("peer_cvcuda", "", "time", "planes")
    if w.WORKLOADS[name].options.get("antialias"):
        found["CV-CUDA as Pillow"] = ("peer_cvcuda", "", "time", "pillow")
    return found


@once
def peer_time(name, title):
    module, process, function, *arguments = peers_of(name)[title]
    return peers.call(module, function, w.WORKLOADS[name].with_input(), *arguments, process=process)


def prepare(names, settings):
    """Starts the peers and has them compile, all at once, before anything is timed."""
    names = [name for name in names if name in ROWS]
    calls = {("peer_torch", ""): [("version",)]} if names else {}
    for name in names if settings.peers else ():
        for title, (module, process, *_) in peers_of(name).items():
            if title != "PyTorch":
                calls.setdefault((module, process), []).append(("prepare", w.WORKLOADS[name]))

    def make_calls(module, process):
        for call in calls[module, process]:
            # The row meets the failure again, and reports it.
            with contextlib.suppress(UnavailableError):
                peers.call(module, *call, process=process)

    with ThreadPoolExecutor(len(calls) + 1) as threads:
        for key in calls:
            threads.submit(make_calls, *key)
        threads.submit(lambda: [w.WORKLOADS[name].with_input() for name in names])


def run(name, settings):
    workload = w.WORKLOADS[name].with_input()
    row = measure(settings, workload, partial(peer_result, "peer_torch", workload))
    for title in peers_of(name) if settings.peers else ():
        peers.add(row, title, partial(peer_time, name, title))
    if lesser := row["peers"].pop(HALF_COLOUR, None):
        row["note"] = f"{HALF_COLOUR}, with a quarter of the chroma: {lesser:.1f}"
    return row


ROWS = dict.fromkeys(w.WORKLOADS, run)
