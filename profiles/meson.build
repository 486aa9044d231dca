builtin_profiles = custom_target(
  input: files('default.yaml'),
  output: 'builtin.c',
  command: [find_program('embed.sh'), '@INPUT@'],
  capture: true,
)
