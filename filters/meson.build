filters_sources = files(
  'document.c', 'filter.c', 'keys.c', 'landlock.c', 'loader.c', 'observe.c', 'print.c', 'profile.c', 'reader.c',
  'secrets.c', 'values.c',
)

filters_dependencies = sysemu_dependencies + [dependency('libseccomp', version: '>= 2.5'), dependency('yaml-0.1')]
filters = static_library('filters', filters_sources, builtin_profiles,
  include_directories: root, dependencies: filters_dependencies, link_with: sysemu)

filter_generator = executable('generate', 'generate.c', include_directories: root, link_with: filters)
compiled_filters = custom_target(output: 'compiled.c', command: filter_generator, capture: true)
