"""hipinference runs whatever becomes of the files that its provider compiles."""

import os
import resource
import signal
import subprocess

import onnx
import onnx.parser
import pytest

pytestmark = pytest.mark.skipif(
    os.environ.get("HV_TEST_BACKEND") != "simulator", reason="needs the stand-in provider"
)

PIPELINE = (
    "gst-launch-1.0 -q filesrc location=in ! tensor/strided,type=uint8,dims=<1,4> "
    "! hipinference model=m.onnx provider=migraphx ! fdsink"
)


@pytest.fixture
def infer(tmp_path):
    """Runs the pipeline, and gives the files in the cache with their times."""
    graph = """<ir_version: 8, opset_import: ["" : 17]>
        twice (uint8[1, 4] x) => (uint8[1, 4] y) { y = Add(x, x) }"""
    onnx.save(onnx.parser.parse_model(graph), tmp_path / "m.onnx")
    (tmp_path / "in").write_bytes(bytes([1, 2, 3, 4]))

    def run(release="1", file_limit=resource.RLIM_INFINITY):
        def limit():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))

        settings = {"XDG_CACHE_HOME": str(tmp_path), "STANDIN_ORT_COMPILER": release}
        output = subprocess.check_output(
            PIPELINE.split(), cwd=tmp_path, env=os.environ | settings, preexec_fn=limit, timeout=600
        )
        assert output == bytes([2, 4, 6, 8])
        return {path: path.stat().st_mtime_ns for path in tmp_path.glob("*/models/*/*.mxr")}

    return run


def test_compiled_once_and_again_when_damaged(infer):
    first = infer()
    assert infer() == first
    (path,) = first
    path.write_text("damaged")
    assert infer() != first
    assert path.read_text().strip() == "1"


def test_file_of_another_release_is_replaced(infer):
    (path,) = infer(release="1")
    infer(release="2")
    infer(release="2")
    assert path.read_text().strip() == "2"


def test_disk_fills_while_compiling(infer):
    infer()  # the registry and the kernels
    assert infer(release="2", file_limit=500_000)
    assert not infer(release="2", file_limit=500_000)
