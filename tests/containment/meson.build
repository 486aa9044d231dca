executable('race', 'race.c', dependencies: threads)
executable('tamper', 'tamper.c', dependencies: threads)
