supervisor_sources += files(
  'arguments.c', 'compare.c', 'doctor.c', 'learn.c', 'log.c', 'log_filter.c', 'ls.c', 'options.c', 'options_help.c',
  'profile.c', 'report.c', 'rm.c', 'run.c', 'why.c',
)
