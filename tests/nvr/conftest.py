import subprocess
from pathlib import Path

import pytest
from paths import outside
from servers import Broker, Cameras, need


def pytest_addoption(parser):
    parser.addoption("--nvr", required=True, help="the built example")


def describe(folder, model, labels, settings):
    link = folder / Path(model).name
    link.symlink_to(outside(model))
    sidecar = f"[modelinfo]\nversion=1.0\nlabels={outside(labels)}\n[in]\ndir=input\n{settings}\n"
    Path(f"{link}.modelinfo").write_text(sidecar)
    return link


@pytest.fixture
def nvr(request):
    return Path(request.config.getoption("--nvr")).resolve()


@pytest.fixture
def detector(tmp_path):
    settings = "fit=letterbox-top-left\nchannels=bgr\nscale=1\nantialias=false"
    model = "models/yolox-nano/yolox_nano.onnx"
    return describe(tmp_path, model, "labels/coco/coco.names", settings)


@pytest.fixture
def classifier(tmp_path):
    settings = "mean=0.485,0.456,0.406\nstd=0.229,0.224,0.225"
    model = "models/shufflenet-v2-int8/shufflenet-v2-12-int8.onnx"
    return describe(tmp_path, model, "labels/imagenet/imagenet_classes.txt", settings)


@pytest.fixture(scope="session")
def people():
    return outside("video/one-by-one-person-detection.mp4")


@pytest.fixture(scope="session")
def clips(people, tmp_path_factory):
    """Eight seconds of one person at the table: H.264 after a sound track, and H.265."""
    need("ffmpeg")
    folder = tmp_path_factory.mktemp("clips")
    video = "-t 8 -vf fps=5,scale=384:216 -g 5 -preset ultrafast"
    outputs = (
        f"-map 1:a -map 0:v -c:a aac {video} -c:v libx264 -bf 2 h264.mp4 "
        f"-map 0:v {video} -c:v libx265 -x265-params log-level=error:bframes=0:open-gop=0 h265.mp4"
    )
    inputs = ["-ss", "8", "-i", people, "-f", "lavfi", "-i", "anullsrc"]
    subprocess.run(["ffmpeg", "-v", "error", *inputs, *outputs.split()], cwd=folder, check=True)
    return [folder / "h264.mp4", folder / "h265.mp4"]


@pytest.fixture
def broker(tmp_path, program):
    return Broker(tmp_path, program)


@pytest.fixture
def cameras(tmp_path, program, clips):
    return Cameras(tmp_path, program, clips)
