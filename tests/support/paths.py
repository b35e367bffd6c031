"""Where the source is, and the outside test data."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("HV_SHARED_DATA", ROOT.parent / "shared/data")).resolve()


def outside(name):
    if not (DATA / name).exists():
        pytest.skip(f"the outside test data has no {name}")
    return DATA / name
