"""What gst-inspect-1.0 says of the machine, which the registry keeps between processes."""

import os
import subprocess
from pathlib import Path

import pytest

BACKEND = os.environ.get("HV_TEST_BACKEND", "cpu")
on_simulator = pytest.mark.skipif(BACKEND != "simulator", reason="needs the simulator")


@pytest.fixture
def inspect(tmp_path):
    """With one registry for the test, that holds this plugin alone."""

    def run(what="hipvision", **settings):
        settings |= {"GST_REGISTRY": str(tmp_path / "registry"), "GST_PLUGIN_SYSTEM_PATH": ""}
        return subprocess.check_output(
            ["gst-inspect-1.0", what],
            env=os.environ | settings,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )

    return run


def test_follows_the_runtime_as_it_comes_and_goes(inspect, tmp_path):
    library = tmp_path / "runtime.so"
    missing = "Install it (onnxruntime"
    assert "CPUExecutionProvider" in inspect()
    assert missing in inspect(GST_HIPVISION_ONNXRUNTIME=str(library))
    library.symlink_to(Path(os.environ["GST_HIPVISION_ONNXRUNTIME"]).absolute())
    assert missing not in inspect(GST_HIPVISION_ONNXRUNTIME=str(library))


@on_simulator
def test_names_each_gpu_and_its_compiler(inspect):
    lines = [line for line in inspect().splitlines() if "HIP simulator" in line]
    assert len(lines) == int(os.environ["HIPSIM_DEVICES"])
    assert all("Info" in line and "gfx1100 by hiprtc" in line for line in lines)


@on_simulator
def test_says_which_runtime_a_gpu_needs(inspect):
    assert "onnxruntime-migraphx" in inspect(STANDIN_ORT_CPU_ONLY="1")


def test_says_what_a_gpu_needs(inspect):
    hidden = {"HIPSIM_DEVICES": "0", "CUDA_VISIBLE_DEVICES": "-1", "HIP_VISIBLE_DEVICES": "-1"}
    assert "run on the CPU: no GPU was found" in inspect(**hidden)


def test_using_an_element_loads_no_runtime(inspect):
    assert "onnxruntime" in inspect("hipbrightness", LD_DEBUG="files")
    again = inspect("hipbrightness", LD_DEBUG="files")
    assert "libgsthipvision" in again
    assert "onnxruntime" not in again
    assert "libamdhip64" not in again
