program = executable('life-cycle', 'life-cycle.c', 'setups.c', 'source.c',
  dependencies: [support_dep, api_dep],
)
check_programs += {'name': 'life-cycle', 'program': program, 'suites': ['life', 'threads']}
