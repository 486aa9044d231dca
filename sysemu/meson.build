sysemu_sources = files(
  'call.c', 'guest.c', 'table.c',
)
subdir('ask')
subdir('base')
subdir('calls')
subdir('decode')
subdir('git')
subdir('journal')
subdir('net')
subdir('policy')
subdir('process')
subdir('view')

# xxHash is compiled in from its header.
sysemu_dependencies = [threads, dependency('libmd'), dependency('libxxhash').partial_dependency(includes: true)]
sysemu = static_library('sysemu', sysemu_sources, include_directories: root, dependencies: sysemu_dependencies)
