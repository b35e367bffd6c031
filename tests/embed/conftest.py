import os

import pytest
from apps import BACKEND, Gst


@pytest.fixture(scope="session", autouse=True)
def _device():
    probe = Gst.parse_launch(f"hipshape backend={BACKEND}")
    found = probe.set_state(Gst.State.READY) == Gst.StateChangeReturn.SUCCESS
    probe.set_state(Gst.State.NULL)
    if not found and os.environ.get("HV_TEST_BACKEND") == "gpu":
        pytest.skip("needs a GPU")
    assert found
