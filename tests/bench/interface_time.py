"""What interface-time.c measures, from Python. With PyTorch, also that with PyTorch's own share."""

import importlib.util
import json
import statistics
import time

import gi
import hipvision

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

FRAMES = 2000
PAYLOAD = "tensor/strided,type=float32,dims=<1,3,64,64>"


def median_us(way, step):
    """`step` gets each sample."""
    pipeline = Gst.parse_launch(
        f"videotestsrc pattern=black num-buffers={FRAMES} "
        "! video/x-raw,format=GRAY8,width=64,height=64 "
        f"! hiptensorconvert ! {way} ! appsink name=out sync=false max-buffers=1"
    )
    pipeline.set_state(Gst.State.PLAYING)
    sink, times = pipeline.get_by_name("out"), []
    while sample := sink.emit("try-pull-sample", 20 * Gst.SECOND):
        start = time.perf_counter()
        step(sample)
        times.append(time.perf_counter() - start)
    pipeline.set_state(Gst.State.NULL)
    return round(statistics.median(times) * 1e6, 2)


def export(sample):
    tensor = hipvision.get_tensor(sample)
    tensor.__dlpack_device__()
    tensor.__dlpack__(max_version=(1, 0))


def main():
    Gst.init([])
    times = {"payload": median_us(PAYLOAD, export), "frame": median_us("video/x-raw", export)}
    # This has an export in it, which stands in for the producer's.
    times["back"] = median_us(
        PAYLOAD, lambda sample: hipvision.to_sample(hipvision.get_tensor(sample))
    )
    if importlib.util.find_spec("torch"):
        import torch

        scores = torch.zeros(1, 1000, device="cuda" if torch.cuda.is_available() else "cpu")
        times["to_torch"] = median_us(PAYLOAD, lambda s: torch.from_dlpack(hipvision.get_tensor(s)))
        times["from_torch"] = median_us(PAYLOAD, lambda _: hipvision.to_sample(scores))
    print(json.dumps(times))


if __name__ == "__main__":
    main()
