sysemu_sources += files(
  'base.c', 'base64.c', 'escape.c', 'file_set.c', 'files.c', 'links.c', 'map.c', 'path.c', 'procfs.c', 'quantity.c',
  'suggest.c', 'text.c',
)
