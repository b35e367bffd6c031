# The tests that need PyTorch. They download models, so ./dev test leaves them out.

# The Python version is GStreamer's, so that one process can import both PyTorch and gi.
need_torch() {
  need_environment torch python=3.13 'pytorch-cpu=2.10=cpu_generic*' torchvision timm=1 \
    transformers=5 onnx onnxscript pytest
}

# test_pytorch [PYTEST ARGUMENT...]
test_pytorch() {
  need_toolchain
  need_torch
  configure
  compile bindings
  use_real_hardware
  exec "$environments/torch/bin/python" -B -m pytest "$root/tests/pytorch" "$@"
}
