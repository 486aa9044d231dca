sysemu_sources += files(
  'build.c', 'entries.c', 'listings.c', 'place.c', 'plan.c', 'proc.c', 'relocate.c', 'resolve.c', 'terminals.c',
  'view.c',
)
