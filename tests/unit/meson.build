scene_sources = files('scene.c')

# One module's tests: CK_RUN_CASE=shield.c build/tests/unit/unit
unit = executable('unit',
  'main.c', scene_sources, '../../supervisor/trap/arena.c',
  'address.c', 'arena.c', 'escape.c', 'files.c', 'filter.c', 'git_config.c', 'git_index.c', 'git_inert.c', 'glob.c',
  'image.c', 'links.c', 'map.c', 'path.c', 'profile.c', 'receivers.c', 'resolve.c', 'shield.c', 'table.c', 'text.c',
  'view.c',
  include_directories: root, dependencies: filters_dependencies + [dependency('check', version: '>= 0.13')],
  link_with: [filters, sysemu])
test('unit', unit, suite: 'unit', timeout: 300)
