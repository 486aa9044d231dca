unwind_sources = files('main.c', 'memory.c', 'symbols.c', 'walk.c')
unwind_dependencies = sysemu_dependencies + [
  dependency('libunwind-generic'), dependency('libelf'), dependency('libseccomp'),
]
