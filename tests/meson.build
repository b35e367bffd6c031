check_dep = dependency('gstreamer-check-1.0', version: gst_version, include_type: 'system')

subdir('simulator')
subdir('model')
subdir('check')
subdir('compile')
subdir('bench')

python = import('python').find_installation('python3',
  modules: ['cv2', 'numpy', 'onnx', 'PIL', 'pytest'],
  required: false,
)
# gst-launch-1.0 is built without sanitizers, which do not work when they are loaded late.
can_run_python = not sanitized and python.found() and find_program('gst-launch-1.0', required: false).found()
pytest = ['-B', '-m', 'pytest']
sh = find_program('sh')
no_pytest = ['-c', 'echo "SKIP: needs a plain build, gst-launch-1.0, pytest, NumPy, ONNX, Pillow and OpenCV"; exit 77']
foreach folder, names : {'python': ['cpu', 'sim32', 'gpu'], 'docs': ['cpu', 'sim32']}
  foreach backend : names
    test(f'@folder@-@backend@', can_run_python ? python : sh,
      args: can_run_python ? pytest + meson.current_source_dir() / folder : no_pytest,
      env: backends[backend],
      depends: test_depends,
      suite: [backend, folder],
      timeout: 1200,
    )
  endforeach
endforeach

subdir('nvr')
subdir('embed')
subdir('fuzz')
