motion_support = static_library('motion-support', 'scenes.c', dependencies: support_dep)

foreach name : ['motion', 'motion-mask', 'track']
  program = executable(name, name + '.c', link_with: motion_support, dependencies: support_dep)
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
