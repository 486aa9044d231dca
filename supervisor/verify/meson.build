supervisor_sources += files(
  'bait.c', 'checks.c', 'local_checks.c', 'network_checks.c', 'survey.c',
)
