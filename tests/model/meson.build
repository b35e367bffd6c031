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

foreach name : ['caches', 'unknown-gpu']
  test(name,
    executable(f'test-@name@', f'@name@.c', kernel_sources,
      c_args: '-DSANITIZED=@0@'.format((get_option('b_sanitize') not in ['', 'none']).to_int()),
      dependencies: library_dep,
    ),
    protocol: 'tap',
    suite: 'model',
    timeout: 120,
  )
endforeach
