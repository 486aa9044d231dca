sysemu_sources += files(
  'git_guard.c', 'glob.c', 'policy.c', 'shield.c', 'shield_build.c', 'tracked.c',
)
