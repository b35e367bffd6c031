python = import('python').find_installation('python3',
  modules: ['cv2', 'numpy', 'PIL', 'pytest'],
  required: false,
)
launcher = find_program('gst-launch-1.0', required: false)

foreach backend : ['cpu', 'sim32', 'gpu']
  if python.found() and launcher.found()
    test('peers-' + backend, python,
      args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', meson.current_source_dir()],
      env: backends[backend],
      # Meson puts the folders of these on the library path, where the simulator would hide a GPU.
      depends: backend == 'sim32' ? test_depends : plugin,
      suite: [backend, 'video'],
      timeout: 1200,
    )
  else
    test('peers-' + backend, find_program('sh'),
      args: ['-c', 'echo "SKIP: needs gst-launch-1.0, pytest, NumPy, Pillow and OpenCV"; exit 77'],
      suite: [backend, 'video'],
    )
  endif
endforeach
