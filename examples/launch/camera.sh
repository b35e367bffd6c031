#!/bin/sh
# Classifies what a V4L2 camera sees, until Ctrl-C.
usage="usage: $0 MODEL.onnx [DEVICE]"
exec gst-launch-1.0 --quiet v4l2src device="${2:-/dev/video0}" ! decodebin \
  ! hiptensorconvert ! hipinference model="${1:?$usage}" ! hipclassify top-k=3 ! hipeventsink
