# The sink has no back end, so these run once.
foreach name, helpers : {'event-tracks': [], 'event-mqtt': ['broker.c']}
  program = executable(name, name.substring(6) + '.c', 'feed.c', helpers,
    dependencies: [support_dep, fixture_dep],
  )
  test(f'@name@-cpu', program,
    env: backends['cpu'],
    depends: test_depends,
    suite: ['cpu', 'events'],
    timeout: 1200,
  )
endforeach
