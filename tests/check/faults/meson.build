foreach name, sources : {'full-device': [], 'injection': ['digest.c'], 'limits': []}
  program = executable(name, name + '.c', sources, dependencies: support_dep)
  check_programs += {'name': name, 'program': program, 'suites': ['faults']}
endforeach

# It reads the C library's heap, which a sanitizer replaces.
growth = executable('growth', 'growth.c', dependencies: support_dep)
if not sanitized
  test('growth-cpu', growth, env: backends['cpu'], depends: test_depends, suite: ['cpu', 'faults'], timeout: 1200)
endif
