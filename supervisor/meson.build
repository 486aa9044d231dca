supervisor_sources = files(
  'launch.c', 'main.c',
)
subdir('audit')
subdir('commands')
subdir('egress')
subdir('host')
subdir('records')
subdir('report')
subdir('setup')
subdir('trap')
# `picket learn` knows a cloud's metadata address as the gateway does.
supervisor_sources += files('gateway/reach.c')

supervisor_dependencies = filters_dependencies + [dependency('jansson')]
