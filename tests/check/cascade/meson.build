foreach name : ['regions-motion', 'regions-objects']
  program = executable(name, name + '.c', 'boxes.c', 'rows.c',
    link_with: [video_support, inference_support],
    dependencies: video_deps,
  )
  check_programs += {'name': name, 'program': program, 'suites': ['cascade']}
endforeach
