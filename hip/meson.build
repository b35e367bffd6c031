hip_include = include_directories('.')
