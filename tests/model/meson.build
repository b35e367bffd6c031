foreach name : ['configs', 'labels', 'onnx', 'sharing']
  test(f'model-@name@',
    executable(f'test-model-@name@', f'@name@.c', 'fixture.c',
      dependencies: [check_dep, library_dep],
    ),
    env: {'HV_SHARED_DATA': meson.project_source_root() / '../shared/data', 'CK_DEFAULT_TIMEOUT': '60'},
    suite: 'model',
    timeout: 120,
  )
endforeach
