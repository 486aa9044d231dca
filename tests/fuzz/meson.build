# Every build replays each target's corpus as a test. To fuzz:
#   CC=clang meson setup build-fuzz -Dtests=true -Dfuzz=true && ninja -C build-fuzz tests/fuzz/fuzz-glob
#   mkdir found && build-fuzz/tests/fuzz/fuzz-glob found tests/fuzz/corpus/glob
fuzz_link_args = {
  'address': [],
  'git': [],
  'glob': [],
  'profile': ['-Wl,--wrap=loader_add'],
  'resolver': [],
}

if get_option('fuzz')
  assert(cc.get_id() == 'clang', '-Dfuzz=true needs CC=clang')
  fuzz_flags = ['-fsanitize=fuzzer-no-link,address,undefined', '-fno-sanitize-recover=all']
  instrumented = static_library('instrumented', sysemu_sources, filters_sources, builtin_profiles, scene_sources,
    c_args: fuzz_flags, include_directories: root, dependencies: filters_dependencies)
endif

foreach target, link_args : fuzz_link_args
  replay = executable('replay-' + target, target + '.c', 'replay.c', scene_sources,
    link_args: link_args, include_directories: root, dependencies: filters_dependencies, link_with: filters)
  test('corpus-' + target, replay, args: meson.current_source_dir() / 'corpus' / target, suite: 'unit')

  if get_option('fuzz')
    executable('fuzz-' + target, target + '.c',
      c_args: fuzz_flags, link_args: link_args + ['-fsanitize=fuzzer,address,undefined'],
      include_directories: root, dependencies: filters_dependencies, link_with: instrumented)
  endif
endforeach
