check_programs += {
  'name': 'track',
  'program': executable('track', 'track.c', link_with: motion_support, dependencies: support_dep),
  'suites': ['track'],
}

test('sieve-cpu',
  executable('sieve', 'sieve.c', '../../../gst/track/sieve.c',
    include_directories: library_include,
    dependencies: support_dep,
  ),
  env: backends['cpu'],
  depends: test_depends,
  suite: ['cpu', 'track'],
)
