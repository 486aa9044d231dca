scene_sources = files('pieces.c', 'scene.c')
scene = static_library('scene', scene_sources, include_directories: root, dependencies: gateway_dependencies)

# One module's tests: CK_RUN_CASE=shield.c build/tests/unit/unit
unit = executable('unit',
  'main.c', '../../supervisor/trap/arena.c',
  'address.c', 'arena.c', 'base64.c', 'body.c', 'dns.c', 'escape.c', 'files.c', 'filter.c', 'git_config.c',
  'git_index.c', 'git_inert.c', 'glob.c', 'head.c', 'hello.c', 'host.c', 'host_rules.c', 'image.c', 'links.c', 'map.c',
  'mask.c', 'path.c', 'profile.c', 'proxy.c', 'quantity.c', 'reach.c', 'receivers.c', 'request.c', 'resolve.c',
  'shield.c', 'shield_patterns.c', 'sniff.c', 'stand_ins.c', 'suggest.c', 'table.c', 'text.c', 'url_path.c',
  'vault.c', 'view.c', 'wire.c',
  include_directories: root, link_with: [scene, filters, gateway, sysemu],
  dependencies: filters_dependencies + gateway_dependencies + [dependency('check', version: '>= 0.13')])
test('unit', unit, suite: 'unit', timeout: 300)
