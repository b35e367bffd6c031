#!/bin/sh
# Writes each frame as an ImageNet model's input. To read them:
#   numpy.fromfile(OUTPUT, numpy.float32).reshape(-1, 3, 224, 224)
usage="usage: $0 FILE OUTPUT"
exec gst-launch-1.0 --quiet filesrc location="${1:?$usage}" ! decodebin \
  ! hiptensorconvert fit=crop crop-fraction=0.875 mean='<0.485,0.456,0.406>' std='<0.229,0.224,0.225>' \
  ! 'tensor/strided,type=float32,dims=<1,3,224,224>' ! filesink location="${2:?$usage}"
