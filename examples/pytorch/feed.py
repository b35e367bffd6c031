"""Feeds a file's frames to a timm model in PyTorch, and its logits to hipclassify, with no copy.

usage: feed.py FILE [MODEL]
"""

import sys
from collections.abc import Iterator
from typing import Any

import gi
import hipvision
import timm
import torch

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402


def make_pipeline(path: str, config: dict[str, Any]) -> Gst.Pipeline:
    """Two chains: frames to tensors, and logits to classes."""
    mean, std, size = (",".join(map(str, config[key])) for key in ("mean", "std", "input_size"))
    backend = "hip" if torch.cuda.is_available() else "cpu"
    pipeline = Gst.parse_launch(
        f"filesrc name=file ! decodebin ! hiptensorconvert backend={backend} fit=crop "
        f"crop-fraction={config['crop_pct']} filter={config['interpolation']} "
        f"mean=<{mean}> std=<{std}> ! tensor/strided,type=float32,dims=<1,{size}> "
        "! appsink name=images sync=false max-buffers=2 "
        f"appsrc name=logits format=time ! hipclassify backend={backend} "
        "! appsink name=results sync=false async=false"
    )
    pipeline.get_by_name("file").set_property("location", path)
    return pipeline


def samples(pipeline: Gst.Pipeline, name: str) -> Iterator[Gst.Sample]:
    sink = pipeline.get_by_name(name)
    while True:
        sample = sink.emit("try-pull-sample", Gst.SECOND // 10)
        ended = sink.get_property("eos")  # first, as an error is followed by the end
        if message := pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR):
            sys.exit(message.parse_error()[0].message)
        if sample:
            yield sample
        elif ended:
            return


def classify(pipeline: Gst.Pipeline, model: torch.nn.Module) -> None:
    results = samples(pipeline, "results")
    for sample in samples(pipeline, "images"):
        if tensor := hipvision.get_tensor(sample):
            logits = model(torch.from_dlpack(tensor))
            pipeline.get_by_name("logits").emit("push-sample", hipvision.to_sample(logits, tensor))
            for best in hipvision.get_classes(next(results)):
                print(
                    f"{(best.pts or 0) / Gst.SECOND:.2f} s: class {best.number}, {best.score:.2f}"
                )


def main(path: str, name: str = "resnet18.a1_in1k") -> None:
    Gst.init([])
    model = timm.create_model(name, pretrained=True).eval()
    pipeline = make_pipeline(path, model.pretrained_cfg)
    pipeline.set_state(Gst.State.PLAYING)
    try:
        with torch.inference_mode():
            classify(pipeline, model.cuda() if torch.cuda.is_available() else model)
    finally:
        pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
