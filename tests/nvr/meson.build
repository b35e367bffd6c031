# With the real ONNX Runtime, and the back end that a user would get.
test('nvr', can_run_python ? python : sh,
  args: can_run_python ? pytest + [meson.current_source_dir(), '--nvr', nvr] : no_pytest,
  env: backends['gpu'],
  depends: test_depends,
  suite: ['nvr'],
  timeout: 1800,
)
