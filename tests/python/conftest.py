"""Pictures, and hiptensorconvert as a function. HV_TEST_BACKEND is cpu, simulator or gpu."""

import os
import shlex
import subprocess

import numpy as np
import pytest
from commands import PATIENCE_S, run
from photographs import PHOTOGRAPHS, read_picture


@pytest.fixture(scope="session")
def backend():
    name = os.environ.get("HV_TEST_BACKEND", "cpu")
    if name == "gpu":
        probe = "gst-launch-1.0 videotestsrc num-buffers=0 ! hipbrightness backend=hip ! fakesink"
        if subprocess.run(probe.split(), capture_output=True, timeout=PATIENCE_S).returncode != 0:
            pytest.skip("needs a GPU")
    return "cpu" if name == "cpu" else "hip"


@pytest.fixture(scope="session", params=["noise", "portrait noise", *PHOTOGRAPHS])
def picture(request):
    """RGB bytes, as rows, columns and channels."""
    if request.param not in PHOTOGRAPHS:
        size = (389, 517) if request.param == "noise" else (401, 257)
        return np.random.default_rng(0).integers(0, 256, (*size, 3), dtype=np.uint8)
    return read_picture(f"photos/{request.param}")


@pytest.fixture
def through(tmp_path):
    """Gives the payload that some elements make of a picture."""

    def payload(picture, elements, dtype):
        rows, columns, _ = picture.shape
        picture.tofile(tmp_path / "frame")
        command = (
            f"gst-launch-1.0 -q filesrc location=frame blocksize={picture.size} "
            f"! rawvideoparse format=rgb width={columns} height={rows} "
            f"plane-strides=<{3 * columns}> frame-size={picture.size} "
            f"! {elements} ! filesink location=tensor"
        )
        run(*shlex.split(command), cwd=tmp_path)
        return np.fromfile(tmp_path / "tensor", dtype)

    return payload


@pytest.fixture
def convert(backend, through):
    """Gives the float32 tensor of a picture, as rows, columns and channels."""

    def converted(picture, width, height, properties):
        channels = 1 if "channels=gray" in properties else 3
        elements = (
            f"hiptensorconvert backend={backend} {properties} "
            f"! tensor/strided,type=float32,dims=<1,{channels},{height},{width}>"
        )
        tensor = through(picture, elements, np.float32)
        return tensor.reshape(channels, height, width).transpose(1, 2, 0)

    return converted
