kernel_compile = executable('kernel-compile', 'kernels.c', kernel_sources,
  c_args: '-DSANITIZED=@0@'.format(sanitized.to_int()),
  dependencies: library_dep,
)
foreach group : ['sources', 'amd', 'nvidia']
  test('compile-' + group, kernel_compile,
    args: ['-p', '/' + group],
    protocol: 'tap',
    suite: 'compile',
    timeout: 1200,
  )
endforeach
