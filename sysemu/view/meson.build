sysemu_sources += files(
  'build.c', 'entries.c', 'leap.c', 'listings.c', 'place.c', 'plan.c', 'proc.c', 'relocate.c', 'resolve.c',
  'terminals.c', 'view.c', 'whereabouts.c',
)
