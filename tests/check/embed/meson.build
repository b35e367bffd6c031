embed_dep = [support_dep, api_dep, dependency('dl')]
embed_support = static_library('embed-support', 'app.c', dependencies: embed_dep)

foreach name : ['dlpack-export', 'dlpack-import', 'sample-results']
  program = executable(name, name + '.c', link_with: embed_support, dependencies: embed_dep)
  check_programs += {'name': name, 'program': program, 'suites': ['embed']}
endforeach
