"""What the whole pipelines are made of: a frame, a clip, the models and their elements."""

import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np

import workloads as w
from programs import UnavailableError, scratch

FRAME_BYTES = w.WIDTH * w.HEIGHT * 3 // 2
DEVICE_FRAMES = "video/x-raw(memory:HIPMemory);video/x-raw(memory:CUDAMemory)"


@cache
def frame():
    """A file of NV12: noise on large squares, as noise alone becomes gray when it is resized."""
    random, side = np.random.default_rng(0), 60
    squares = random.integers(0, 192, (w.HEIGHT * 3 // 2 // side, w.WIDTH // side), np.uint8)
    pixels = squares.repeat(side, 0).repeat(side, 1)
    path = scratch() / "frame"
    (pixels + random.integers(0, 64, pixels.shape, np.uint8)).tofile(path)
    return path


@cache
def model(name):
    """Float16, with random weights."""
    sys.path.append(str(Path(__file__).parents[2] / "examples/demo"))
    try:
        import resnet
    except ImportError as error:
        raise UnavailableError(error) from error
    path = scratch() / f"{name}.onnx"
    path.write_bytes(resnet.build(name, dtype=np.float16).SerializeToString())
    return path


def classifier(network, on_gpu=True, top_k=w.TOP_K, properties=""):
    backend, provider = ("hip", "cuda") if on_gpu else ("cpu", "cpu")
    return (
        f"hiptensorconvert name=in backend={backend} {w.NORMALISE} ! hipinference"
        f' backend={backend} provider={provider} model="{model(network)}" {properties}'
        f" ! hipclassify backend={backend} top-k={top_k}"
    )


@cache
def make_clip():
    """Four seconds of a moving test picture, at a camera's bit rate."""
    if not shutil.which("ffmpeg"):
        raise UnavailableError("neither ffmpeg nor --clip is there to give H.264")
    path = scratch() / "clip.h264"
    command = f"ffmpeg -v error -f lavfi -i testsrc2=s={w.WIDTH}x{w.HEIGHT}:r=30:d=4 -b:v 4M -bf 0"
    subprocess.run([*command.split(), "-g", "30", "-pix_fmt", "yuv420p", path], check=True)
    return path


def decoder(settings):
    clip = settings.clip or make_clip()
    return f'multifilesrc location="{clip}" loop=true ! h264parse ! nvh264dec'


def decoder_alone(settings):
    """The idle element gives the decoders the one CUDA context, so that they run at their best."""
    return f"{decoder(settings)} ! hipbrightness ! video/x-raw(memory:CUDAMemory)"
