executable('peer', 'peer.c', include_directories: root, dependencies: [threads, dependency('openssl')], link_with: sysemu)
