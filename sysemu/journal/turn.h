/* The journal's lock. A long copy is made without it, and holds up only the changes to that same file. */
#pragma once

#include "sysemu/journal/journal.h"

/* Takes the lock, once nobody is copying the file at `place`, which may be NULL. */
void turn_begin(struct journal *journal, const struct place *place);
void turn_end(struct journal *journal);

struct pause {
    struct pause *next;
    const struct stat *file; /* NULL if the lock was kept */
};

/* Gives the lock up if the file is large. The names lock keeps it from moving meanwhile. */
void turn_pause(struct journal *journal, struct pause *pause, const struct stat *file);
void turn_resume(struct journal *journal, struct pause *pause);
