python_feature = get_option('python').require(typelib.length() > 0,
  error_message: 'the Python package needs introspection',
)
python_host = import('python').find_installation('python3', pure: false, required: python_feature)
python_package = []
if python_host.found() and python_host.dependency(version: '>= 3.11', required: python_feature).found()
  subdir('hipvision')
endif
python_dir = meson.current_build_dir()
alias_target('bindings', plugin, typelib, python_package)
