python_to_libdir = fs.relative_to(get_option('prefix') / get_option('libdir'),
  get_option('prefix') / python_host.get_install_dir(subdir: 'hipvision'),
)
python_package += python_host.extension_module('_capsule', 'capsule.c',
  dependencies: [api_dep, python_host.dependency(include_type: 'system')],
  limited_api: '3.11',
  subdir: 'hipvision',
  install: true,
  install_rpath: f'$ORIGIN/@python_to_libdir@',
)
foreach file : ['__init__.py', '_capsule.pyi', 'py.typed']
  python_package += fs.copyfile(file)
  python_host.install_sources(file, subdir: 'hipvision')
endforeach
