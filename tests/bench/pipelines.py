"""The P rows: whole pipelines by the clock, beside their peers and limits.

The results that are checked are those of the timed run; the reference is the CPU back end's.
"""

import shlex
from functools import cache, partial

import numpy as np

import checks
import kernels
import peers
import programs
import scene
import workloads as w
from programs import SINK, UnavailableError, measure, measure_once, scratch

CLASSES = 1000
SCORE_TOLERANCE = 0.05  # between two runtimes' float16
PEER_MEMORIES = {"hip": "HIPMemory", "cuda": "CUDAMemory"}


def rate(settings, streams, elements, memory=None, *output):
    feed = (w.NV12, memory, scene.frame(), *output) if memory else ()
    return measure(settings.build, "stream-rate", streams, f"{elements} ! {SINK}", *feed)


def launch(description):
    programs.run("gst-launch-1.0", "--no-fault", "-q", *shlex.split(description))


def frame_source():
    return f'filesrc location="{scene.frame()}" blocksize={scene.FRAME_BYTES} ! {w.NV12}'


def converter(backend, dtype, properties):
    caps = w.tensor_caps(dtype, (1, 3, 224, 224))
    return f"hiptensorconvert name=in backend={backend} {properties} ! {caps}"


@cache
def cpu_tensor(dtype, properties):
    path = scratch() / f"tensor-{dtype}"
    launch(f'{frame_source()} ! {converter("cpu", dtype, properties)} ! filesink location="{path}"')
    return path


def conversion(settings, title, streams, memory, dtype, properties):
    result = scratch() / "result"
    ours = rate(settings, streams, converter("hip", dtype, properties), memory, result)
    row = {"title": title, "unit": "fps", "ours": ours["fps"], "peers": {}}
    checks.judge(
        row,
        lambda: checks.same_values(
            result, cpu_tensor(dtype, properties), dtype, w.one_level(dtype)
        ),
    )
    return row


def scaler_rate(build, prefix, on_device):
    scale = f"{prefix}convertscale add-borders=false"
    head = f"{scale} name=in" if on_device else f"{prefix}upload name=in ! {scale}"
    caps = f"video/x-raw(memory:{PEER_MEMORIES[prefix]}),format=RGBP,width=224,height=224"
    feed = (w.NV12, f"{prefix}upload" if on_device else "system", scene.frame())
    try:
        return measure_once(build, "stream-rate", 1, f"{head} ! {caps} ! {SINK}", *feed)["fps"]
    except UnavailableError as error:
        if "no element" in str(error):
            return None
        raise


def one_stream(name, settings):
    memory, place = {
        "P1": ("hipupload", "on the device"),
        "P2": ("system", "in ordinary memory"),
        "P2b": ("offered", "in the offered pool"),
    }[name]
    title = f"one stream, 1080p NV12 {place} to 224x224 uint8"
    row = conversion(settings, title, 1, memory, "uint8", "antialias=false")
    for prefix in PEER_MEMORIES if settings.peers else ():
        peer_rate = partial(scaler_rate, settings.build, prefix, name == "P1")
        peers.add(row, f"{prefix}convertscale", peer_rate)
    if name == "P2b":
        with peers.attempt(row, "the upload rate"):
            upload_rate = peers.call("peer_torch", "upload_rate")
            row["limit"] = ("a pinned upload", upload_rate * 1e6 / scene.FRAME_BYTES)
    return row


def many_streams(_name, settings):
    title, properties = f"K1 as {w.FRAMES} streams", f"{w.LEVELS} {w.NORMALISE}"
    row = conversion(settings, title, w.FRAMES, "hipupload", "float16", properties)
    for peer in kernels.peers_of("K1") if settings.peers else ():
        if peer.startswith("NPP"):
            peers.add(row, peer, lambda peer=peer: w.FRAMES * 1e6 / kernels.peer_time("K1", peer))
    return row


@cache
def cpu_scores(source, network):
    """Of every class, for the first frame."""
    lines = scratch() / "classes"
    lines.unlink(missing_ok=True)
    classifier = scene.classifier(network, on_gpu=False, top_k=CLASSES)
    launch(f'{source} ! {classifier} ! hipeventsink location="{lines}"')
    scores = np.zeros(CLASSES)
    for entry in checks.read_classes(lines)[0]:
        scores[entry["index"]] = entry["score"]
    return scores


def check_answers(answers, source, network):
    for classes in answers or [[]]:
        checks.best_classes(classes, cpu_scores(source, network), w.TOP_K, SCORE_TOLERANCE)


def with_model(name, settings):
    network, streams, batch, unit = {
        "P3": ("resnet50", w.FRAMES, 32, "fps"),
        "P4": ("resnet18", w.FRAMES, 32, "fps"),
        "P6": ("resnet18", "latency", 1, "us"),
    }[name]
    ours = rate(
        settings, streams, f"{scene.classifier(network)} ! {scene.DEVICE_FRAMES}", "hipupload"
    )
    what = "one frame to its message" if unit == "us" else f"{streams} streams on the device"
    row = {"title": f"{what}, {network} float16, top-{w.TOP_K}", "unit": unit, "peers": {}}
    row |= {"ours": ours[unit], "cores": ours.get("cores")}
    checks.judge(row, partial(check_answers, ours["answers"], frame_source(), network))
    alone = partial(measure_once, settings.build, "model-alone", scene.model(network))
    with peers.attempt(row, "the tuned model"):
        row["limit"] = ("tuned model", alone(batch, "tuned")[unit])
    if settings.peers:
        peers.add(row, "default ONNX Runtime, model alone", lambda: alone(1, "default")[unit])
    return row


def with_decoder(_name, settings):
    decoder, network = scene.decoder(settings), "resnet50"
    ours = rate(settings, 16, f"{decoder} ! {scene.classifier(network)} ! {scene.DEVICE_FRAMES}")
    title = f"16 H.264 1080p streams, nvh264dec, {network} float16, top-{w.TOP_K}"
    row = {"title": title, "unit": "fps", "ours": ours["fps"], "cores": ours["cores"], "peers": {}}
    first_frame = f"{decoder} ! video/x-raw ! identity eos-after=2"
    checks.judge(row, partial(check_answers, ours["answers"][:1], first_frame, network))
    with peers.attempt(row, "decoding alone"):
        alone = rate(settings, 16, scene.decoder_alone(settings))
        row |= {"limit": ("decoding", alone["fps"]), "limit_cores": alone["cores"]}
    return row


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
