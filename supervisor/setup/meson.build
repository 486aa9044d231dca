supervisor_sources += files(
  'boundary.c', 'environment.c', 'helpers.c', 'identity.c', 'private.c', 'store.c', 'user.c',
)
