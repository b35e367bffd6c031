"""The C rows: one thread's time for each operation, through its element, beside its peers."""

import itertools
import time
from dataclasses import dataclass

import numpy as np

import cpu_sweep
import peers
import workloads as w
from cpu_cases import Argmax, Convert, FrameBrightness, TensorBrightness
from cpu_data import Frame
from programs import SINK, UnavailableError, measure, scratch

CASES = {
    "C1": Convert(Frame("NV12")),
    "C2": Convert(Frame("NV12"), antialias=False),
    "C3": FrameBrightness(Frame("RGB")),
    "C3b": FrameBrightness(Frame("NV12")),
    "C4": Argmax("float32", (1, 21, 512, 512)),
}
WORST_SHOWN = 15
AREA = "OpenCV area (a different filter)"


@dataclass(frozen=True)
class Effort:
    milliseconds: int  # for each way to do a case
    bytes: int  # of the copies of the input that take turns


CAREFUL = Effort(100, 96 << 20)  # more than a cache holds
QUICK = Effort(8, 0)


def time_calls(function, inputs, effort):
    """As cpu-time.c does."""
    times = []
    for data in itertools.cycle(inputs):
        start = time.thread_time_ns()
        function(data)
        times.append((time.thread_time_ns() - start) / 1000)
        if len(times) >= 4 and sum(times[1:]) > effort.milliseconds * 1000:
            break
    return sorted(times)[len(times) // 4]


def numpy_ways(case, data):
    if isinstance(case, Argmax):
        # The bits of a bfloat16 that is not negative are in its order.
        return [lambda values: values.argmax(case.axis)]
    if isinstance(case, TensorBrightness) and "float" in case.dtype:
        wide, same = np.empty(data.shape, np.float32), case.layouts[0] == case.layouts[1]
        moved = wide if same else np.moveaxis(wide, *((1, 3) if data.shape[1] == 3 else (3, 1)))
        result = np.empty(moved.shape, data.dtype)

        def brighten(values):
            np.multiply(values, np.float32(w.ALPHA), wide)
            np.add(wide, w.BETA / 255, wide).clip(0, 1, wide)
            np.copyto(result, moved, "unsafe")

        return [brighten]
    return []


def run_case(case, settings, effort, with_gstreamer=True):
    source, result = scratch() / "input", scratch() / "result"
    caps, data = case.input()
    data.tofile(source)
    planes = case.frame.custom_planes() if hasattr(case, "frame") else []
    inputs = [data.copy() for _ in range(max(effort.bytes // data.nbytes, 1))]

    def time_elements(elements):
        feed = (caps, source, len(inputs), effort.milliseconds, "edit" if case.in_place else "keep")
        pipeline = f"{elements} ! {SINK}"
        return measure(settings.build, "cpu-time", *feed, pipeline, result, *planes)["us"]

    def time_peer_elements(elements):
        try:
            return time_elements(elements)
        except UnavailableError:
            return None

    row = {"title": str(case), "unit": "us", "ours": time_elements(case.elements()), "peers": {}}
    row["checked"] = bool(case.is_right(data, np.fromfile(result, np.uint8)))
    if not row["checked"]:
        raise SystemExit(f"The result is wrong: {case}")

    copied = np.empty((data.nbytes + result.stat().st_size) // 2, np.uint8)
    part = copied[: data.nbytes]
    copy = time_calls(lambda x: np.copyto(part, x.ravel().view("u1")[: len(part)]), inputs, effort)
    row["limit"] = ("copy", copy * len(copied) / len(part))
    if not settings.peers:
        return row

    for name, pipelines in case.pipelines().items() if with_gstreamer else ():
        row["peers"][name] = min(filter(None, map(time_peer_elements, pipelines)), default=None)
    ways = {"NumPy": numpy_ways(case, data)}
    libraries = {"OpenCV": "peer_opencv"}
    if isinstance(case, Convert) and case.widens:
        libraries = {AREA: "peer_opencv", "Pillow": "peer_pillow"}
    for name, module in libraries.items():
        if library := peers.load(module):
            ways[name] = getattr(library, case.operation)(case)
        else:
            row["peers"][name] = None
    for name, functions in ways.items():
        if functions:
            row["peers"][name] = min(time_calls(way, inputs, effort) for way in functions)
    return row


def run(name, settings):
    return run_case(CASES[name], settings, CAREFUL)


def lead(row):
    return min(filter(None, row["peers"].values()), default=np.inf) / row["ours"]


def sweep(_name, settings):
    """Prints the cases with the least lead, and gives the worst as its own figures. Only peers
    that do the same work count; the area filter is reported beside them."""
    rows = []
    for case in cpu_sweep.cases():
        # GStreamer has no other type.
        gives_bytes = getattr(case, "dtype", "uint8") == "uint8"
        if settings.match in str(case):
            row = run_case(case, settings, QUICK, gives_bytes)
            rows.append(row | {"area_filter": row["peers"].pop(AREA, None)})
    if not rows:
        raise UnavailableError(f"no case has {settings.match!r} in its title")
    rows.sort(key=lead)
    for row in rows[:WORST_SHOWN]:
        print(f"{lead(row):10.2f}x {row['ours']:8.0f} us  {row['title']}")
    for row in rows:
        if (area := row["area_filter"]) and area < row["ours"]:
            print(f"{area / row['ours']:10.2f}x of {AREA}: {row['title']}")
    behind = sum(lead(row) < 1 for row in rows)
    title = f"{behind} of {len(rows)} cases are behind a peer; the worst: {rows[0]['title']}"
    return rows[0] | {"title": title, "cases": rows}


ROWS = dict.fromkeys(CASES, run)
ROWS_ON_REQUEST = {"Csweep": sweep}
