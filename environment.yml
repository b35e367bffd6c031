# What it takes to build and run the plugin where the system's GStreamer is too old.
#
# ./dev makes this environment under .dev/. To make it by hand, follow it with
# `install --no-deps gst-libav=1.28.1`, which brings the H.264 and H.265 software decoders.
#
# HIP and CUDA are left out on purpose: conda's libraries look in their own folder first, so a copy
# here would hide the machine's ROCm or CUDA installation.
name: gst-hipvision
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gstreamer=1.28.3
  - gst-plugins-base=1.28.3
  - gst-plugins-good=1.28.3
  - gst-plugins-bad=1.28.3
  - ffmpeg=8
  - dlpack
  - gobject-introspection
  - json-glib
  - mosquitto
  - pango
  - onnxruntime-cpp=1.24.2=*cpu
  - meson
  - pkg-config
  # GStreamer's pkg-config files require these.
  - expat
  - libegl-devel
  - libgl-devel
  - zlib
  # For driving pipelines from Python.
  - python=3.13
  - numpy
  - pip
  - pygobject
