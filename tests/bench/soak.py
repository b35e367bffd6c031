"""The soak: live cameras of several kinds that come and go, for minutes. See docs/long-runs.md."""

import argparse
import json
import shlex
import subprocess
import sys
from pathlib import Path
from statistics import median

import numpy as np

import scene
import workloads as w
from programs import SINK, UnavailableError, run, scratch, shared_file

CAMERAS, SECONDS, FPS = 64, 300, 30
SIZES = ((1920, 1080), (1280, 720), (640, 360))
PICTURES = 12
EVENTS = "hipeventsink name=out location=/dev/null"
GAUGES = ("resident", "heap", "pinned", "device", "card_free", "threads", "files")
PATIENCE_S = 200  # beyond the run itself


def pictures(name, photo, size, holds):
    """Loads a photograph that drifts and brightens, and then `holds` still for some frames."""
    from PIL import Image

    image = Image.open(shared_file(f"photos/{photo}")).convert("RGB")
    path = scratch() / name
    with path.open("wb") as file:
        for number in range(PICTURES):
            step = min(number, PICTURES - 1 - holds)
            margin, gain = image.width / 8, 0.6 + 0.4 * (step * 5 % PICTURES) / PICTURES
            left = margin * step / PICTURES
            view = image.resize(size, box=(left, 0, left + image.width - margin, image.height))
            planes = np.array(Image.eval(view, lambda v, gain=gain: v * gain).convert("YCbCr"))
            file.write(planes[..., 0].tobytes() + planes[::2, ::2, 1:].tobytes())
    caps = f"video/x-raw,format=NV12,width={size[0]},height={size[1]},framerate={FPS}/1"
    return f'filesrc location="{path}" blocksize={size[0] * size[1] * 3 // 2} ! {caps}'


def classifier(regions="frame"):
    """Its weights are random: only with a strong input do its scores tell pictures apart."""
    return (
        f"hiptensorconvert regions={regions} scale=1 mean=<128,128,128> std=<8,8,8>"
        f' ! hipinference model="{scene.model("resnet18")}" ! hipclassify top-k=5 activation=none'
    )


def quantised_classifier():
    """A GPU's provider hands its operators to the CPU, so that it runs without a CUDA graph."""
    model = shared_file("models/shufflenet-v2-int8/shufflenet-v2-12-int8.onnx")
    return f'hiptensorconvert {w.NORMALISE} ! hipinference model="{model}" ! hipclassify top-k=5'


def recorder():
    return (
        "hipmotion ! hiptensorconvert fit=letterbox-top-left channels=bgr scale=1 antialias=false"
        f' ! hipinference model="{shared_file("models/yolox-nano/yolox_nano.onnx")}"'
        f' ! hipdetect labels="{shared_file("labels/coco/coco.names")}" ! hiptrack'
        f" ! {classifier('objects')} ! hipoverlay"
    )


def works(description):
    try:
        run("gst-launch-1.0", "-q", *shlex.split(description))
    except UnavailableError as error:
        print(f"Left out, as this fails: {description}: {error}", file=sys.stderr)
        return False
    return True


def decoded_kinds(clip):
    units = "h264parse ! video/x-h264,stream-format=byte-stream,alignment=au"
    people = shared_file("video/one-by-one-person-detection.mp4")
    loads = {"people": f'filesrc location="{people}" ! qtdemux ! {units} ! identity eos-after=121'}
    loads |= {"clip": f'filesrc location="{clip}" ! {units}'} if clip else {}
    decoders = ("nvh264dec", "avdec_h264")
    decoder = next((d for d in decoders if works(f"{loads['people']} ! {d} ! fakesink")), None)
    if not decoder:
        return []
    return [
        (f"{decoder}-recorder", 4, loads["people"], f"{decoder} ! {recorder()}"),
        (decoder, 16, loads.get("clip", loads["people"]), f"{decoder} ! {classifier()}"),
    ]


def kinds(clip, shrink):
    """Of each: its name, its share of the cameras, what loads its input, and its elements."""
    large, medium, small = ((x // shrink & ~3, y // shrink & ~1) for x, y in SIZES)
    upload = "hipupload ! " if works("videotestsrc num-buffers=1 ! hipupload ! fakesink") else ""
    bright = f"hipbrightness alpha=1.2 ! {classifier()}"
    raw = [
        ("system-large", 6, "beagle.jpg", large, 0, classifier()),
        ("system-small", 12, "chelsea-cat.png", small, 0, bright),
        ("hip-large", 6, "astronaut.png", large, 0, upload + bright),
        ("hip-medium", 12, "child-teddy.jpg", medium, 0, upload + classifier()),
        ("no-graph", 2, "beagle.jpg", small, 0, quantised_classifier()),
        ("system-recorder", 3, "taxis.jpg", medium, 8, recorder()),
        ("hip-recorder", 3, "child-teddy.jpg", large, 8, upload + recorder()),
    ]
    return decoded_kinds(clip) + [
        (name, share, pictures(name, photo, size, holds), elements)
        for name, share, photo, size, holds, elements in raw
    ]


def arguments(all_kinds, cameras):
    """Each kind gets a camera before any gets a second."""
    counts = [0] * len(all_kinds)
    for _ in range(cameras):
        counts[min(range(len(counts)), key=lambda i: counts[i] / all_kinds[i][1])] += 1
    for count, (name, _, load, elements) in zip(counts, all_kinds, strict=True):
        live = f"{elements} ! {EVENTS}" + " emit=tracks" * ("hiptrack" in elements)
        if count:
            alone = live.replace("hipmotion", "hipmotion max-skip=0")
            yield from (name, str(count), f"{load} ! {SINK}", live, alone)


def samples_of(command, seconds):
    """They are shown as they come, so that a run that is cut short still tells."""
    limited = ["timeout", str(seconds + PATIENCE_S), *map(str, command)]
    with subprocess.Popen(limited, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout:
            if line.startswith("{"):
                sample = json.loads(line)
                print(*(f"{k}={v}" for k, v in sample.items() if v is not None), flush=True)
                yield sample


def growth(samples, gauge):
    """From the third quarter to the last, as pools fill and batch sizes load in the first half."""
    values = [sample[gauge] for sample in samples if sample[gauge] is not None]
    quarter = len(values) // 4
    if not quarter:
        return None
    return round(median(values[-quarter:]) - median(values[-2 * quarter : -quarter]), 1)


def soak(build, clip, cameras=CAMERAS, seconds=SECONDS, fps=FPS, shrink=1):
    command = [build / "tests/bench/soak", seconds, fps, *arguments(kinds(clip, shrink), cameras)]
    samples = list(samples_of(command, seconds))
    running = [sample for sample in samples if sample["stage"] == "running"]
    if len(running) < 4:
        raise SystemExit("the soak ended before it had run")
    last, grown = samples[-1], {gauge: growth(running, gauge) for gauge in GAUGES}
    row = {
        "title": f"growth of memory in the last quarter of {seconds} s with {cameras} cameras",
        "unit": "MB",
        "ours": max(grown[gauge] or 0 for gauge in ("resident", "pinned", "device")),
        "note": f"{last['checked']:,} frames checked, {last['skipped']:,} skipped and"
        f" {last['lost']:,} not taken; {last['changes']:,} cameras replaced; "
        + ", ".join(f"{gauge} {value:+}" for gauge, value in grown.items() if value is not None),
        "samples": samples,
    }
    if last["wrong"] or not last["checked"] or last["stage"] != "done":
        row["wrong"] = f"{last['wrong']} wrong, and the last stage was {last['stage']}"
    return row


ROWS = {"soak": lambda _name, settings: soak(settings.build, settings.clip)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the build folder")
    parser.add_argument("--clip", type=Path, help="an H.264 byte stream for cameras to decode")
    parser.add_argument("--cameras", type=int, default=CAMERAS)
    parser.add_argument("--seconds", type=int, default=SECONDS)
    parser.add_argument("--fps", type=int, default=FPS)
    parser.add_argument("--shrink", type=int, default=1, help="divides the sides of raw frames")
    row = soak(**vars(parser.parse_args()))
    print(row["title"], row["note"], row.get("wrong", "Every result was right."), sep="\n")
    sys.exit("wrong" in row)


if __name__ == "__main__":
    main()
