fixture_dep = declare_dependency(
  link_with: static_library('fixture', 'fixture.c', dependencies: check_dep),
  include_directories: '.',
  dependencies: check_dep,
)

foreach name : ['configs', 'labels', 'onnx', 'sharing']
  test(f'model-@name@',
    executable(f'test-model-@name@', f'@name@.c', 'outcome.c',
      dependencies: [fixture_dep, library_dep],
    ),
    env: {'HV_SHARED_DATA': meson.project_source_root() / '../shared/data', 'CK_DEFAULT_TIMEOUT': '60'},
    suite: 'model',
    timeout: 120,
  )
endforeach
