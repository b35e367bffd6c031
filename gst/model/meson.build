model_sources = files(
  'checksum.c',
  'config-files.c',
  'config.c',
  'labels-text.c',
  'labels.c',
  'model.c',
  'modelinfo.c',
  'onnx-activation.c',
  'onnx.c',
  'protobuf.c',
  'sources.c',
  'timm.c',
  'transformers.c',
  'ultralytics.c',
)
library_sources += model_sources
