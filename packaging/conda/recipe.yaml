# rattler-build build --recipe packaging/conda --channel conda-forge
context:
  gstreamer: ">=1.28.3,<1.29"

package:
  name: gst-hipvision
  version: 0.1.0

source:
  path: ../..

build:
  number: 0
  script:
    - meson setup conda-build ${MESON_ARGS} -Dintrospection=enabled -Dpython=enabled
    - meson install -C conda-build

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ stdlib('c') }}
    - meson
    - pkg-config
    - setuptools # for g-ir-scanner
    - python
  host:
    - gstreamer ${{ gstreamer }}
    - gst-plugins-base ${{ gstreamer }}
    - gst-plugins-bad ${{ gstreamer }}
    - dlpack
    - glib
    - gobject-introspection
    - json-glib
    - mosquitto
    - onnxruntime-cpp
    - pango
    - python
    # GStreamer's pkg-config files require these.
    - expat
    - libegl-devel
    - libgl-devel
    - zlib
  run:
    - gst-plugins-bad ${{ gstreamer }}
    - gst-plugins-good ${{ gstreamer }}
    - mosquitto
    - onnxruntime-cpp >=1.22
    - pygobject
    - python
  ignore_run_exports:
    # It is opened at run time, so any release and build of it will do.
    from_package: [onnxruntime-cpp]

tests:
  - script: gst-inspect-1.0 hipvision
  - python:
      imports: [hipvision]
      pip_check: false

about:
  summary: GStreamer elements that take frames through a model to results, on AMD and NVIDIA GPUs
  license: MIT
  license_file: LICENSE
