# With the real ONNX Runtime, and the back end that a user would get.
test('nvr', can_run_python ? python : find_program('sh'),
  args: can_run_python
    ? ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', meson.current_source_dir(), '--nvr', nvr]
    : ['-c', 'echo "SKIP: needs a plain build, gst-launch-1.0 and pytest"; exit 77'],
  env: backends['gpu'],
  depends: test_depends,
  suite: ['nvr'],
  timeout: 1800,
)
