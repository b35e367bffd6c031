program = executable('life-cycle', 'life-cycle.c', 'setups.c', 'source.c',
  link_with: inference_support,
  link_whole: tsan_glib,
  export_dynamic: true,
  dependencies: [inference_dep, api_dep],
)
check_programs += {'name': 'life-cycle', 'program': program, 'suites': ['life', 'threads']}
