/* A lull: a time in which no call changes the workspace, so that only files that are open for writing can change.
 *
 * A note beside the journal names those. If the run is then killed, a later change to any other file is known not to be
 * the run's, however soon it comes. A writer that is overlooked only makes undo ask for --force. */
#pragma once

#include <pthread.h>

#include "sysemu/process/members.h"

struct journal;

struct lull {
    const struct members *members;
    pthread_rwlock_t *names; /* the sandbox's */
    uint64_t beats;          /* of the pulse, since the last change */
    bool noted;
};

/* Before a change, with the journal's lock held. */
int lull_end(struct journal *journal);

/* For the pulse, with the journal. It waits for no lock. */
void lull_on_beat(void *argument);
