check_programs += {
  'name': 'event-frames',
  'program': executable('event-frames', 'frames.c', dependencies: support_dep),
  'suites': ['events'],
}

# The sink alone has no back end, so these run once.
foreach name, helpers : {'event-tracks': [], 'event-mqtt': ['broker.c']}
  program = executable(name, name.substring(6) + '.c', 'feed.c', helpers, dependencies: support_dep)
  test(f'@name@-cpu', program,
    env: backends['cpu'],
    depends: test_depends,
    suite: ['cpu', 'events', 'threads'],
    timeout: 1200,
  )
endforeach
