sysemu_sources += files(
  'attributes.c', 'format.c', 'journal.c', 'lull.c', 'make.c', 'moves.c', 'pulse.c', 'save.c', 'sharing.c', 'tree.c',
  'turn.c', 'version.c',
)
