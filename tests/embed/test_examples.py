"""Every example that needs neither a camera nor PyTorch, and the manual's camera pipelines."""

import os
import re
from pathlib import Path
from urllib.parse import quote

import cv2
import numpy as np
import pytest
from colours import FRAMES, assert_c_app_works, assert_green, write_samples
from commands import run
from paths import ROOT
from servers import PASSWORD, Broker, Cameras, need
from standins import write_classifier, write_detector

LAUNCH = ROOT / "examples/launch"


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    return write_samples(tmp_path_factory.mktemp("samples"))


def test_file(samples):
    assert_green(run(LAUNCH / "file.sh", "classify.onnx", "a clip.mp4", cwd=samples).splitlines())


def test_rtsp(samples, tmp_path, program):
    need("ffmpeg")
    inputs = "-f lavfi -i anullsrc -f lavfi -i color=0x00ff00:s=64x48:r=10"
    encoding = "-map 0 -map 1 -t 2 -c:a aac -c:v libx264 -g 1 door.mp4"
    run("ffmpeg", *inputs.split(), *encoding.split(), cwd=tmp_path)
    url = Cameras(tmp_path, program, [tmp_path / "door.mp4"]).url("door", quote(PASSWORD))
    example = program("example", LAUNCH / "rtsp.sh", samples / "classify.onnx", url)

    def results():
        return [line for line in example.output().splitlines() if '"classes"' in line]

    example.start()
    example.wait_until(lambda: len(results()) >= FRAMES, "results")
    assert_green(results()[:FRAMES])


@pytest.mark.parametrize("page", ["README.md", "docs/nvr.md"])
def test_camera_pipeline_of_the_manual(page, tmp_path, program):
    need("ffmpeg")
    write_classifier(tmp_path)
    write_detector(tmp_path)
    clip = "-f lavfi -i testsrc2=s=64x64:r=10 -t 2 -c:v libx264 -g 1 door.mp4"
    run("ffmpeg", *clip.split(), cwd=tmp_path)
    url = Cameras(tmp_path, program, [tmp_path / "door.mp4"]).url("door", quote(PASSWORD))
    broker = Broker(tmp_path, program)
    text = (ROOT / page).read_text(encoding="utf-8")
    command = re.search(r"^gst-launch-1.0 [^\n]*rtsp://[^`]*", text, re.MULTILINE)[0]
    command = re.sub(r"rtsp://\S+", url, command).replace("autovideosink", "fakesink")
    command = command.replace("mqtt://localhost", f"mqtt://127.0.0.1:{broker.port}")
    pipeline = program("pipeline", "sh", "-c", f"exec {command}")
    pipeline.start()
    pipeline.wait_until(lambda: len(broker.events("cameras/door")) >= 2, "two tracks")
    starts = broker.events("cameras/door")[:2]
    assert sorted(event["label"] for event in starts) == ["car", "person"]
    assert all(event["event"] == "start" and event["classes"] for event in starts)


def test_tensors(samples, tmp_path):
    run(LAUNCH / "tensors.sh", "a clip.mp4", tmp_path / "out", cwd=samples)
    tensors = np.fromfile(tmp_path / "out", np.float32).reshape(FRAMES, 3, -1)
    green = (np.array([0, 1, 0]) - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    assert np.abs(tensors - green[:, None]).max() < 0.1


def test_segmentation(samples, tmp_path):
    run(LAUNCH / "segment.sh", "segment.onnx", "a clip.mp4", tmp_path / "out.mkv", cwd=samples)
    video = cv2.VideoCapture(str(tmp_path / "out.mkv"))
    frames = [video.read()[1] for _ in range(FRAMES)]
    means = np.mean(frames, axis=(1, 2))
    assert np.abs(means - [0, 255, 0]).max(axis=1).min() > 40
    assert means[:, 1].min() > 100, "The picture does not show through"


def test_c_app(samples):
    assert_c_app_works(Path(os.environ["HV_BUILD"], "tests/embed/classify"), samples)
