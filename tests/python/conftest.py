"""Pictures, and hiptensorconvert as a function. HV_TEST_BACKEND is cpu, simulator or gpu."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

PHOTOGRAPHS = ["astronaut.png", "beagle.jpg", "chelsea-cat.png"]


def launch(description):
    command = ["gst-launch-1.0", "--quiet", *description.split()]
    return subprocess.run(command, capture_output=True, timeout=600, check=False)


def shared_file(name):
    path = Path(os.environ.get("HV_SHARED_DATA", "../shared/data"), name)
    if not path.exists():
        pytest.skip(f"the outside test data has no {name}")
    return path


def read_picture(name, mode="RGB"):
    with Image.open(shared_file(name)) as image:
        return np.asarray(image.convert(mode))


@pytest.fixture(scope="session")
def backend():
    name = os.environ.get("HV_TEST_BACKEND", "cpu")
    if name == "gpu":
        probe = launch("videotestsrc num-buffers=0 ! hipbrightness backend=hip ! fakesink")
        if probe.returncode != 0:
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

    def run(picture, elements, dtype):
        rows, columns, _ = picture.shape
        picture.tofile(tmp_path / "frame")
        result = launch(
            f"filesrc location={tmp_path / 'frame'} blocksize={picture.size} "
            f"! rawvideoparse format=rgb width={columns} height={rows} "
            f"plane-strides=<{3 * columns}> frame-size={picture.size} "
            f"! {elements} ! filesink location={tmp_path / 'tensor'}"
        )
        assert result.returncode == 0, result.stderr.decode()
        return np.fromfile(tmp_path / "tensor", dtype)

    return run


@pytest.fixture
def convert(backend, through):
    """Gives the float32 tensor of a picture, as rows, columns and channels."""

    def run(picture, width, height, properties):
        channels = 1 if "channels=gray" in properties else 3
        elements = (
            f"hiptensorconvert backend={backend} {properties} "
            f"! tensor/strided,type=float32,dims=<1,{channels},{height},{width}>"
        )
        tensor = through(picture, elements, np.float32)
        return tensor.reshape(channels, height, width).transpose(1, 2, 0)

    return run
