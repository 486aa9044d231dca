sysemu_sources += files(
  'attributes.c', 'format.c', 'journal.c', 'make.c', 'moves.c', 'pulse.c', 'save.c', 'sharing.c', 'tree.c', 'version.c',
)
