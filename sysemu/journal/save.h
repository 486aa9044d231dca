/* Writing records. For the journal's own files, which hold its lock. */
#pragma once

#include "sysemu/journal/journal.h"

/* What is about to happen to a file decides whether a hard link will do for a copy. */
enum prospect { STAYS, IS_REMOVED, IS_MOVED };

/* The path in the workspace, or NULL if the journal does not cover it. */
const char *save_covers(const struct journal *journal, const char *host);

/* Records a path unless it has a record. `location` is the file there, or -1 if there is none. */
int save_path(struct journal *journal, const char *path, int location, enum prospect prospect);

/* The same for a host path, if it is covered, and for the directory that holds it. `parent` is that, or -1. */
int save_host(struct journal *journal, const char *host, int parent, int location, enum prospect prospect);
int save_place(struct journal *journal, const struct place *place, enum prospect prospect);

/* Keeps a host path that has a record out of patches. */
int save_hidden_mark(struct journal *journal, const char *host);

int save_spare_name(struct journal *journal, const struct place *place, struct spare_name *name);
