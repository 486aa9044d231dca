executable('picket-unwind', 'main.c', 'memory.c', 'symbols.c', 'walk.c',
  include_directories: root, link_with: sysemu, install: true,
  dependencies: sysemu_dependencies + [dependency('libunwind-generic'), dependency('libelf'), dependency('libseccomp')])
