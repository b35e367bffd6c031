"""The costs: the time to a first result, and memory."""

import os

import scene
import workloads as w
from programs import SINK, measure, measure_once, once, scratch

NETWORK = "resnet18"
CAMERAS = 4


@once
def start_times(build):
    """Seconds. The driver's cache starts empty too, as it remembers what NVRTC has compiled."""
    caches = {name: str(scratch() / name) for name in ("XDG_CACHE_HOME", "CUDA_CACHE_PATH")}
    source = f"videotestsrc pattern=black num-buffers=1 ! {w.NV12}"
    ours = ("footprint", "start", f"{source} ! {scene.classifier(NETWORK)} ! {SINK}")
    alone = ("model-alone", scene.model(NETWORK), 1, "start")
    # The first run puts in the caches what the model itself needs.
    order = {"first": alone, "cold": ours, "start": ours, "alone": alone}
    return {
        name: measure(build, *command, environment=os.environ | caches)["s"]
        for name, command in order.items()
    }


def start(name, settings):
    times = start_times(settings.build)
    kernels = "cold" if name == "cold" else "warm"
    return {
        "title": f"start to first result, over {NETWORK}'s own, with a {kernels} kernel cache",
        "unit": "s",
        "ours": round(times[name] - times["alone"], 3),
        "note": f"{times[name]} s, and {times['alone']} s for the model alone",
    }


def memory(settings, elements):
    return measure_once(settings.build, "footprint", CAMERAS, f"{elements} ! {SINK}")


def memory_with_model(settings):
    """With one batch size, as the copy of the model that another would load is no camera's cost."""
    classifier = scene.classifier(NETWORK, properties="max-batch=1")
    return memory(settings, f"{scene.decoder(settings)} ! {classifier} ! {scene.DEVICE_FRAMES}")


def camera(_name, settings):
    ours = memory_with_model(settings)["camera"]
    alone = memory(settings, scene.decoder_alone(settings))["camera"]
    return {
        "title": "device memory that a 1080p camera adds to its decoder's",
        "unit": "MB",
        "ours": round(ours - alone, 1),
        "note": f"{ours} MB, and {alone} MB for the decoder alone; max-batch=1",
    }


def growth(_name, settings):
    grown = memory_with_model(settings)
    return {
        "title": f"growth of memory over {grown['frames']:,} frames of {2 * CAMERAS} cameras",
        "unit": "MB",
        "ours": max(grown["host"], grown["device"]),
        "note": f"{grown['host']} MB on the host, and {grown['device']} MB on the device",
    }


ROWS = {"start": start, "cold": start, "camera": camera, "growth": growth}
