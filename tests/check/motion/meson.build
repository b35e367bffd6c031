motion_deps = [video_deps, declare_dependency(include_directories: '../video', link_with: video_support)]
motion_support = static_library('motion-support', 'scenes.c', dependencies: motion_deps)

foreach name : ['motion', 'motion-mask', 'track']
  program = executable(name, name + '.c', link_with: motion_support, dependencies: motion_deps)
  check_programs += {'name': name, 'program': program, 'suites': ['motion']}
endforeach

test('sieve-cpu',
  executable('sieve', 'sieve.c', '../../../gst/track/sieve.c',
    include_directories: library_include,
    dependencies: support_dep,
  ),
  env: backends['cpu'],
  depends: test_depends,
  suite: ['cpu', 'motion'],
)
