docs_python = import('python').find_installation('python3',
  modules: ['numpy', 'onnx', 'pytest'],
  required: false,
)

foreach backend : ['cpu', 'sim32']
  if docs_python.found() and launcher.found()
    test('docs-' + backend, docs_python,
      args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', meson.current_source_dir()],
      env: backends[backend],
      depends: backend == 'cpu' ? plugin : test_depends,
      suite: [backend, 'docs'],
      timeout: 1200,
    )
  else
    test('docs-' + backend, find_program('sh'),
      args: ['-c', 'echo "SKIP: needs gst-launch-1.0, pytest, NumPy and ONNX"; exit 77'],
      suite: [backend, 'docs'],
    )
  endif
endforeach
