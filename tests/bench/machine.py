"""Names the machine that the figures are from."""

import os
import platform
import re
import shutil
import sys
from pathlib import Path

from programs import UnavailableError, run

GPU_QUERIES = (
    ("nvidia-smi --query-gpu=name --format=csv,noheader", r"(.+)"),
    ("rocminfo", r"Marketing Name: *(.+?) *\n *Vendor Name: *AMD"),
)


def find(pattern, command):
    try:
        found = shutil.which(command.split()[0]) and re.search(pattern, run(*command.split()))
    except UnavailableError:
        return None
    return found[1] if found else None


def describe():
    cpu = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    gpus = (find(pattern, command) for command, pattern in GPU_QUERIES)
    return {
        "gpu": next(filter(None, gpus), None),
        "cpu": cpu[1] if cpu else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "versions": {"gstreamer": find(r"GStreamer (\S+)", "gst-launch-1.0 --version")},
    }


def imported_versions():
    """Of the peers that run in this process."""
    modules = {"numpy": "numpy", "opencv": "cv2"}
    return {
        name: sys.modules[key].__version__ for name, key in modules.items() if key in sys.modules
    }
