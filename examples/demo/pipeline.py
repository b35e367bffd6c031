"""Runs a classifier on a file or URI: JSON lines on stdout, the pipeline's messages on stderr.

usage: pipeline.py MODEL.onnx FILE-OR-URI
"""

import signal
import sys
from pathlib import Path
from typing import Any

import gi

gi.require_version("Gst", "1.0")
from gi.repository import GLib, Gst  # noqa: E402

# Paths are set as properties afterwards, so that nothing in them is read as pipeline syntax.
CLASSIFIER = (
    "hiptensorconvert name=first ! hipinference name=inference ! hipclassify top-k=3 ! hipeventsink"
)


def make_pipeline(model: str, source: str) -> Any:
    pipeline = Gst.parse_launch_full(CLASSIFIER, None, Gst.ParseFlags.FATAL_ERRORS)
    pipeline.get_by_name("inference").set_property("model", model)
    decoder = Gst.ElementFactory.make("uridecodebin")
    decoder.set_property("uri", Path(source).resolve().as_uri() if is_file(source) else source)
    decoder.set_property("caps", Gst.Caps.from_string("video/x-raw(ANY)"))
    decoder.set_property("expose-all-streams", False)
    decoder.connect("pad-added", link_video, pipeline)
    pipeline.add(decoder)
    return pipeline


def is_file(source: str) -> bool:
    return "://" not in source or not Gst.uri_is_valid(source)


def link_video(_decoder: Any, pad: Any, pipeline: Any) -> None:
    """Links the first video stream, through a converter only if its format needs one."""
    sink = pipeline.get_by_name("first").get_static_pad("sink")
    if sink.is_linked():
        return
    caps = pad.get_current_caps() or pad.query_caps(None)
    if not caps.can_intersect(sink.get_pad_template_caps()):
        converter = Gst.ElementFactory.make("videoconvert")
        pipeline.add(converter)
        link(converter.get_static_pad("src"), sink)
        converter.sync_state_with_parent()
        sink = converter.get_static_pad("sink")
    link(pad, sink)


def link(source: Any, sink: Any) -> None:
    # Unchecked, so that a mismatch is reported by the element that knows its cause.
    source.link_full(sink, Gst.PadLinkCheck.NOTHING)


def show(message: Any) -> None:
    if message.type == Gst.MessageType.INFO:
        print(message.parse_info()[0].message, file=sys.stderr)
    elif message.type == Gst.MessageType.WARNING:
        print(f"warning: {message.parse_warning()[0].message}", file=sys.stderr)
    elif message.type == Gst.MessageType.ERROR:
        error = message.parse_error()[0]
        if error.matches(Gst.CoreError.quark(), Gst.CoreError.MISSING_PLUGIN):
            # uridecodebin blames a missing plugin even for a file that has only sound.
            print("error: found no video that this GStreamer can decode", file=sys.stderr)
        print(f"error: {error.message}", file=sys.stderr)


def play(pipeline: Any) -> bool:
    """Plays to the end, and says whether that went well."""
    kinds = Gst.MessageType
    wanted = kinds.INFO | kinds.WARNING | kinds.ERROR | kinds.EOS
    started = pipeline.set_state(Gst.State.PLAYING) != Gst.StateChangeReturn.FAILURE
    timeout = Gst.CLOCK_TIME_NONE if started else 0
    try:
        while message := pipeline.get_bus().timed_pop_filtered(timeout, wanted):
            show(message)
            if message.type in (kinds.ERROR, kinds.EOS):
                return bool(message.type == kinds.EOS)
        print("error: the pipeline did not start", file=sys.stderr)
        return False
    finally:
        pipeline.set_state(Gst.State.NULL)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    # Python's handler cannot break the wait on the bus.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    Gst.init([])
    try:
        pipeline = make_pipeline(*sys.argv[1:])
    except GLib.Error as error:
        sys.exit(f"error: {error.message}")
    sys.exit(0 if play(pipeline) else 1)


if __name__ == "__main__":
    main()
