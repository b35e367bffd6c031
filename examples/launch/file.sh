#!/bin/sh
# Classifies a photograph or a video, and prints a line of JSON for each frame.
usage="usage: $0 MODEL.onnx FILE"
exec gst-launch-1.0 --quiet filesrc location="${2:?$usage}" ! decodebin \
  ! hiptensorconvert ! hipinference model="$1" ! hipclassify top-k=3 ! hipeventsink
