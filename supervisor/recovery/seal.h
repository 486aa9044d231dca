/* The end state: what the run left at each path, so that a later change can be told from the run's own. */
#pragma once

#include "supervisor/recovery/ledger.h"

/* Gives the ledger its end, from the tree at `root`. With `killed`, others may have changed that tree since the run. */
int seal_make(struct ledger *ledger, int root, bool killed, struct error *error);

/* Keeps that end on disk. Without it, the run will be taken for one that was killed. */
int seal_write(const struct ledger *ledger);

/* Whether `now` is what the run left. */
bool seal_matches(const struct ledger_entry *entry, const struct version *now);

/* Whether the path is git's index, and the same is staged in both versions. */
bool seal_stages_same(const char *path, const struct version *a, const struct version *b);
