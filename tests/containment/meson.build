executable('race', 'race.c', dependencies: threads)
executable('tamper', 'tamper.c', include_directories: root, dependencies: threads)
