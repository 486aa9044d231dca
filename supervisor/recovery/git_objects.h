/* The objects that a run added to a repository may have been given a name from outside it, as by `git branch keep`.
 * Taking them away would leave that repository corrupt, though none of the run's own files has changed. */
#pragma once

#include "supervisor/recovery/review.h"

/* The repository that was last looked at. Its objects are neighbours in the ledger. */
struct git_objects {
    char *repository;
    bool named;
};

/* Whether undo is to leave a path that the run made. The first time for a repository, it says why. */
bool git_objects_stay(struct git_objects *last, const struct review *review, struct tree *workspace, const char *path);
