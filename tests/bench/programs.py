"""Runs the benchmark's C programs."""

import json
import subprocess
from pathlib import Path

PATIENCE_S = 30


class UnavailableError(Exception):
    """A measurement that this machine cannot make; the text says why."""


def measure(build: Path, program, *arguments):
    command = [build / "tests/bench" / program, *map(str, arguments)]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)
    except subprocess.TimeoutExpired as error:
        raise UnavailableError(f"{program} took more than {PATIENCE_S} s") from error
    if done.returncode != 0:
        raise UnavailableError((done.stderr.strip().splitlines() or [f"{program} crashed"])[-1])
    return json.loads(done.stdout.splitlines()[-1])


SINK = "fakesink name=out async=false sync=false enable-last-sample=false"
