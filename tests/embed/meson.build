c_example = executable('classify', '../../examples/c/classify.c', dependencies: api_dep)

can_embed = can_run_python and python_package.length() > 0
foreach backend : ['cpu', 'sim32', 'gpu']
  env = backends[backend]
  env.set('HV_BUILD', meson.project_build_root())
  env.prepend('PYTHONPATH', python_dir)
  env.prepend('GI_TYPELIB_PATH', api_dir)
  test(f'embed-@backend@', can_embed ? python : sh,
    args: can_embed
      ? pytest + meson.current_source_dir()
      : ['-c', 'echo "SKIP: needs a plain build with the Python package, and pytest"; exit 77'],
    env: env,
    depends: [test_depends, typelib, python_package, c_example],
    suite: [backend, 'embed'],
    timeout: 1200,
  )
endforeach
