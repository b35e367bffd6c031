overlay_dep = declare_dependency(
  include_directories: '../inference',
  link_with: inference_support,
  dependencies: inference_dep,
)
overlay_support = static_library('overlay-support', 'results.c', dependencies: overlay_dep)

foreach name, suites : {
  'nvr-job': [],
  'overlay-fontless': [],
  'overlay-pixels': [],
  'overlay-stream': [],
  'overlay-text': ['threads'],
}
  program = executable(name, name + '.c',
    link_with: overlay_support,
    link_whole: tsan_glib,
    export_dynamic: true,
    dependencies: overlay_dep,
  )
  check_programs += {'name': name, 'program': program, 'suites': ['overlay'] + suites}
endforeach
