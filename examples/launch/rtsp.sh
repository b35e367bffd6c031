#!/bin/sh
# Classifies what a network camera sees, until Ctrl-C.
usage="usage: $0 MODEL.onnx rtsp://HOST/PATH"
exec gst-launch-1.0 --quiet rtspsrc location="${2:?$usage}" protocols=tcp latency=200 \
  ! application/x-rtp,media=video ! decodebin \
  ! hiptensorconvert ! hipinference model="$1" ! hipclassify top-k=3 ! hipeventsink
