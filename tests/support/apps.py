"""Pipelines as an application drives them. HV_TEST_BACKEND is cpu, simulator or gpu."""

import os
from contextlib import contextmanager

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

Gst.init([])
BACKEND = "cpu" if os.environ.get("HV_TEST_BACKEND", "cpu") == "cpu" else "hip"


class App:
    def __init__(self, pipeline):
        self.pipeline = pipeline

    def push(self, sample):
        assert self.pipeline.get_by_name("in").emit("push-sample", sample) == Gst.FlowReturn.OK

    def pull(self):
        for _ in range(2400):
            sample = self.pipeline.get_by_name("out").emit("try-pull-sample", Gst.SECOND // 10)
            error = self.pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR)
            assert not error, error.parse_error()[0].message
            if sample:
                return sample
        raise TimeoutError


@contextmanager
def playing(elements, source="appsrc name=in format=time"):
    """The hipvision elements among `elements` get the back end under test."""
    chain = [f"{part} backend={BACKEND}" if part.startswith("hip") else part for part in elements]
    sink = "appsink name=out sync=false enable-last-sample=false"
    pipeline = Gst.parse_launch(" ! ".join([source, *chain, sink]))
    pipeline.set_state(Gst.State.PLAYING)
    try:
        yield App(pipeline)
    finally:
        pipeline.set_state(Gst.State.NULL)


def converter(side=4):
    return playing(["hiptensorconvert", f"tensor/strided,type=uint8,dims=<1,3,{side},{side}>"])


def gray_frame(level):
    """16 by 8 pixels that are all `level`, at that many seconds."""
    buffer = Gst.Buffer.new_wrapped(bytes([level]) * (16 * 8))
    buffer.pts = level * Gst.SECOND
    caps = "video/x-raw,format=GRAY8,width=16,height=8,framerate=1/1,colorimetry=1:0:0:0"
    return Gst.Sample.new(buffer, Gst.Caps.from_string(caps), None, None)
