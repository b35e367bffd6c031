"""The P rows: whole pipelines by the clock, beside their peers and limits."""

import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np

import workloads as w
from programs import SINK, UnavailableError, measure

SMALL = "width=224,height=224"
NORMALISE = f"mean={w.listed(w.MEAN)} std={w.listed(w.STD)}"


def rate(settings, streams, elements, memory=None, caps=w.NV12):
    feed = (caps, memory) if memory else ()
    return measure(settings.build, "stream-rate", streams, f"{elements} ! {SINK}", *feed)


def peer_rates(settings, peers, caps=w.NV12):
    rates = {}
    for name, (elements, memory) in peers.items() if settings.peers else ():
        try:
            rates[name] = rate(settings, 1, elements, memory, caps)["fps"]
        except UnavailableError:
            rates[name] = None
    return rates


def convert(dtype, properties):
    return f"hiptensorconvert name=in {properties} ! {w.tensor_caps(dtype, (1, 3, 224, 224))}"


def one_stream(name, settings):
    on_device = name == "P1"
    peers = {}
    for prefix, memory in ("hip", "HIPMemory"), ("cuda", "CUDAMemory"):
        scale = f"{prefix}convertscale add-borders=false"
        head = f"{scale} name=in" if on_device else f"{prefix}upload name=in ! {scale}"
        peers[f"{prefix}convertscale"] = (
            f"{head} ! video/x-raw(memory:{memory}),format=RGBP,{SMALL}",
            f"{prefix}upload" if on_device else "system",
        )
    memory, place = {
        "P1": ("hipupload", "on the device"),
        "P2": ("system", "in ordinary memory"),
        "P2b": ("offered", "in the offered pool"),
    }[name]
    ours = rate(settings, 1, convert("uint8", "backend=hip antialias=false"), memory)
    return {
        "title": f"one stream, 1080p NV12 {place} to 224x224 uint8",
        "unit": "fps",
        "ours": ours["fps"],
        "peers": peer_rates(settings, peers),
    }


def many_streams(_name, settings):
    ours = rate(settings, w.FRAMES, convert("float16", f"backend=hip {NORMALISE}"), "hipupload")
    return {"title": f"K1 as {w.FRAMES} streams", "unit": "fps", "ours": ours["fps"], "peers": {}}


@cache
def model(scratch: Path, name):
    """Float16, with random weights."""
    sys.path.append(str(Path(__file__).parents[2] / "examples/demo"))
    try:
        import resnet
    except ImportError as error:
        raise UnavailableError(error) from error
    path = scratch / f"{name}.onnx"
    path.write_bytes(resnet.build(name, dtype=np.float16).SerializeToString())
    return path


def classifier(path):
    return (
        f"hiptensorconvert name=in {NORMALISE} ! hipinference provider=cuda model={path}"
        f" ! hipclassify top-k={w.TOP_K} ! video/x-raw(memory:HIPMemory);video/x-raw(memory:CUDAMemory)"
    )


def with_model(name, settings):
    network, streams, batch, unit = {
        "P3": ("resnet50", w.FRAMES, 32, "fps"),
        "P4": ("resnet18", w.FRAMES, 32, "fps"),
        "P6": ("resnet18", "latency", 1, "us"),
    }[name]
    path = model(settings.scratch, network)
    what = "one frame to its message" if unit == "us" else f"{streams} streams on the device"
    row = {"title": f"{what}, {network} float16, top-{w.TOP_K}", "unit": unit, "peers": {}}
    row["limit"] = ("tuned model", measure(settings.build, "model-alone", path, batch, "tuned")[unit])
    ours = rate(settings, streams, classifier(path), "hipupload")
    if settings.peers:
        default = measure(settings.build, "model-alone", path, 1, "default")[unit]
        row["peers"]["default ONNX Runtime, model alone"] = default
    return row | {"ours": ours[unit], "cores": ours.get("cores")}


def make_clip(path):
    """Four seconds of a moving test picture, at a camera's bit rate."""
    if not shutil.which("ffmpeg"):
        raise UnavailableError("neither ffmpeg nor --clip is there to give H.264")
    command = f"ffmpeg -v error -f lavfi -i testsrc2=s={w.WIDTH}x{w.HEIGHT}:r=30:d=4 -b:v 4M -bf 0"
    subprocess.run([*command.split(), "-g", "30", "-pix_fmt", "yuv420p", path], check=True)
    return path


def with_decoder(_name, settings):
    clip = settings.clip or make_clip(settings.scratch / "clip.h264")
    decode = f'multifilesrc location="{clip}" loop=true ! h264parse ! nvh264dec'
    # The idle element gives the decoders the one CUDA context, so that they run at their best.
    alone = rate(settings, 16, f"{decode} ! hipbrightness ! video/x-raw(memory:CUDAMemory)")
    ours = rate(settings, 16, f"{decode} ! {classifier(model(settings.scratch, 'resnet50'))}")
    return {
        "title": f"16 H.264 1080p streams, nvh264dec, resnet50 float16, top-{w.TOP_K}",
        "unit": "fps",
        "ours": ours["fps"],
        "cores": ours["cores"],
        "limit": ("decoding", alone["fps"]),
        "limit_cores": alone["cores"],
        "peers": {},
    }


ROWS = {
    "P1": one_stream,
    "P2": one_stream,
    "P2b": one_stream,
    "P3": with_model,
    "P4": with_model,
    "P5": with_decoder,
    "P6": with_model,
    "P7": many_streams,
}
