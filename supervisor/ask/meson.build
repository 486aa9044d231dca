supervisor_sources += files(
  'desk.c', 'held.c',
)
