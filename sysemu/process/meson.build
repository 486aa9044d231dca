sysemu_sources += files(
  'image.c', 'ipc.c', 'members.c', 'queue_opener.c',
)
