executable('restrict', 'restrict.c', dependencies: dependency('libseccomp'))
executable('syscall-page', 'syscall_page.c', include_directories: root, link_with: sysemu)
