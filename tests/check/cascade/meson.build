foreach name : ['regions-motion', 'regions-objects']
  program = executable(name, name + '.c', 'boxes.c', 'rows.c',
    link_with: [video_support, inference_support],
    dependencies: support_dep,
  )
  check_programs += {'name': name, 'program': program, 'suites': ['cascade']}
endforeach

foreach name, suites : {'second-model': ['threads'], 'real-cascade': []}
  program = executable(name, name + '.c', 'boxes.c',
    link_with: inference_support,
    link_whole: tsan_glib,
    export_dynamic: true,
    dependencies: inference_dep,
  )
  check_programs += {'name': name, 'program': program, 'suites': ['cascade'] + suites}
endforeach
