sysemu_sources += files(
  'arguments.c', 'constants.c', 'injection.c',
)
