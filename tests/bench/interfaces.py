"""What the C and the Python interface cost an application's thread for each frame."""

import json
import sys
from pathlib import Path

from programs import measure, run

WAYS = {"payload": "a payload out", "frame": "a frame's tensor out", "back": "a tensor in"}
WITH_TORCH = {"to_torch": "with torch.from_dlpack", "from_torch": "with PyTorch's __dlpack__"}


def row(language, times):
    parts = [f"{words} {times[way]}" for way, words in (WAYS | WITH_TORCH).items() if way in times]
    return {
        "title": f"the {language} interface, through DLPack and back to the pool: the slowest way",
        "unit": "us",
        "ours": max(times[way] for way in WAYS),
        "note": ", ".join(parts),
    }


def from_c(_name, settings):
    return row("C", measure(settings.build, "interface-time"))


def from_python(_name, _settings):
    output = run(sys.executable, Path(__file__).with_name("interface_time.py"))
    return row("Python", json.loads(output.splitlines()[-1]))


ROWS = {"I1": from_c, "I2": from_python}
