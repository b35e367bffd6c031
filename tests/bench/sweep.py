"""The sweep: the kernels on inputs that nobody tuned for, ranked by distance from the limit."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import kernels
import peers
from programs import SINK, explain, kernel_time, scratch
from sweep_cases import cases

RUNS = 11


def cpu_result(settings, workload):
    path = scratch() / "reference"
    if workload.operation not in ("classify", "multinomial"):
        kernels.run_element(settings, workload, "cpu", output=path)
    return path


def measure(settings, workload, rival):
    workload = replace(workload.with_input(), runs=RUNS)
    with ThreadPoolExecutor(1) as thread:
        row = kernels.measure(
            settings, workload, thread.submit(cpu_result, settings, workload).result
        )
    if settings.peers and workload.operation:
        peers.add(row, "PyTorch", lambda: peers.call("peer_torch", "time", workload))
    if settings.peers and rival:
        case = rival | {"pipeline": f"{rival['pipeline']} ! {SINK}", "input": workload.source}
        with peers.attempt(row, "hipconvertscale"):
            row["peers"]["hipconvertscale"] = kernel_time(settings.build, runs=RUNS, **case)["us"]
    return row


def run(_name, settings):
    rows = []
    for workload, rival in cases():
        if settings.match not in workload.title:
            continue
        try:
            rows.append(measure(settings, workload, rival))
        except Exception as error:
            rows.append({"title": workload.title, "unavailable": explain(error)})
    return {"title": f"{len(rows)} cases that nobody tuned for", "cases": rows}


ROWS = {"sweep": run}
