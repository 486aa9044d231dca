sysemu_sources += files(
  'config.c', 'index.c', 'inert.c', 'layout.c',
)
