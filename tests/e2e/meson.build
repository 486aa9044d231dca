executable('stress', 'stress.c', dependencies: threads)
