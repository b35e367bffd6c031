video_support = static_library('video-support', 'brighten.c', 'conversion.c', 'reference.c',
  dependencies: support_dep,
)

foreach name : [
  'brightness-auto',
  'brightness-frames',
  'brightness-rpp',
  'brightness-stream',
  'brightness-tensors',
  'convert-caps',
  'convert-field',
  'convert-pixels',
  'convert-stream',
]
  program = executable(name, name + '.c', link_with: video_support, dependencies: support_dep)
  check_programs += {'name': name, 'program': program, 'suites': ['video']}
endforeach
