executable('peer', 'peer.c', include_directories: root, dependencies: [threads, dependency('openssl')], link_with: sysemu)
executable('floor', 'floor.c', compiled_filters, include_directories: root, dependencies: threads, link_with: sysemu)
executable('micro', 'micro.c', include_directories: root, link_with: sysemu)
