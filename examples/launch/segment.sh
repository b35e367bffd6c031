#!/bin/sh
# Paints the classes of a segmentation model, whose output is [1,classes,height,width], on a video.
usage="usage: $0 MODEL.onnx FILE OUTPUT.mkv"
exec gst-launch-1.0 --quiet filesrc location="${2:?$usage}" ! decodebin \
  ! hiptensorconvert ! hipinference model="$1" ! hipargmax axis=1 ! hipoverlay \
  ! videoconvert ! jpegenc ! matroskamux ! filesink location="${3:?$usage}"
