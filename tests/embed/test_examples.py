"""Every example that needs neither a camera nor PyTorch."""

import os
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pytest
from colours import FRAMES, assert_c_app_works, assert_green, run, write_samples

LAUNCH = Path(__file__).resolve().parents[2] / "examples/launch"


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    return write_samples(tmp_path_factory.mktemp("samples"))


@contextmanager
def started(*command, **options):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes, **options) as process:
        try:
            yield process.stdout
        finally:
            process.kill()


@pytest.fixture
def rtsp_camera(tmp_path):
    if not shutil.which("mediamtx") or not shutil.which("ffmpeg"):
        pytest.skip("needs mediamtx and ffmpeg")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    off = "".join(f"{name}: no\n" for name in ["rtmp", "hls", "webrtc", "srt"])
    config = f"{off}rtspAddress: {address}\nrtspTransports: [tcp]\npaths:\n  door:\n"
    (tmp_path / "server.yml").write_text(config)
    publisher = (
        "ffmpeg -v error -re -f lavfi -i color=0x00ff00:s=64x48:r=10 -f lavfi -i sine -t 240 "
        f"-c:v mpeg4 -g 1 -c:a pcm_mulaw -f rtsp -rtsp_transport tcp rtsp://{address}/door"
    )
    with ExitStack() as stack:
        log = stack.enter_context(started("mediamtx", "server.yml", cwd=tmp_path))
        assert any("[RTSP]" in line for line in log)
        stack.enter_context(started(*publisher.split()))
        assert any("is publishing" in line for line in log)
        yield f"rtsp://{address}/door"


def test_file(samples):
    assert_green(run(LAUNCH / "file.sh", "classify.onnx", "a clip.mp4", cwd=samples).splitlines())


def test_rtsp(samples, rtsp_camera):
    with started(LAUNCH / "rtsp.sh", "classify.onnx", rtsp_camera, cwd=samples) as lines:
        assert_green(islice((line for line in lines if '"classes"' in line), FRAMES))


def test_tensors(samples, tmp_path):
    run(LAUNCH / "tensors.sh", "a clip.mp4", tmp_path / "out", cwd=samples)
    tensors = np.fromfile(tmp_path / "out", np.float32).reshape(FRAMES, 3, -1)
    green = (np.array([0, 1, 0]) - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    assert np.abs(tensors - green[:, None]).max() < 0.1


def test_segmentation(samples, tmp_path):
    run(LAUNCH / "segment.sh", "segment.onnx", "a clip.mp4", tmp_path / "out.mkv", cwd=samples)
    video = cv2.VideoCapture(str(tmp_path / "out.mkv"))
    frames = [video.read()[1] for _ in range(FRAMES)]
    assert np.abs(np.mean(frames, axis=(1, 2)) - [0, 255, 0]).max(axis=1).min() > 40


def test_c_app(samples):
    assert_c_app_works(Path(os.environ["HV_BUILD"], "tests/embed/classify"), samples)
