video_deps = [support_dep, dependency('gstreamer-controller-1.0', include_type: 'system')]
video_support = static_library('video-support',
  'brighten.c', 'conversion.c', 'picture.c', 'reference.c', 'stream.c', 'values.c',
  dependencies: video_deps,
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
  program = executable(name, name + '.c',
    link_with: video_support,
    dependencies: video_deps,
  )
  check_programs += {'name': name, 'program': program, 'suites': ['video']}
endforeach
