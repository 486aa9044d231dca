/* What a recorded run holds on disk. Its journal and scratch copy lie beside its log, unless root started it and it
 * became another user: then they are in that user's store. */
#pragma once

#include <sys/file.h>

#include "supervisor/records/runs.h"

#define SCRATCH_DIRECTORY "scratch" /* it stays once the copy has been applied */
#define SCRATCH_COPY SCRATCH_DIRECTORY "/copy"
#define LANDING_MARK "landing" /* beside the journal, while an undo or apply is unfinished */

/* Whatever deletes records, or changes a workspace by them, holds this exclusively. `how` is as for flock(). Returns
 * the descriptor that holds it, or -1. */
int holdings_lock(const struct user *user, int how);

/* An O_PATH descriptor for the directory of its journal and copy, or a negative errno. */
int holdings_open(const struct user *user, const struct recorded_run *run);

/* Whether it has a scratch copy with changes in it. */
bool holdings_await_apply(const struct user *user, const struct recorded_run *run);

/* Whether an undo was interrupted. A file that the run moved may then be in the journal alone. */
bool holdings_await_repeat(const struct user *user, const struct recorded_run *run);

/* In bytes. A file that has other names too is not counted. */
int64_t holdings_size(const struct user *user, const struct recorded_run *run);

/* The journal is whole or gone at every moment. */
int holdings_remove_journal(int home);

int holdings_remove(const struct user *user, const struct recorded_run *run, struct error *error);
