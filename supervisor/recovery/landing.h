/* Bringing the paths that a run changed to another state: for undo the one before the run, and for apply the one in
 * its scratch copy. Each step looks only at how things are, so a landing that was interrupted can be repeated. */
#pragma once

#include "supervisor/recovery/git_objects.h"

struct step {
    bool chosen;
    bool needed;
    bool failed;
    mode_t now, then;
};

struct landing {
    const struct review *review;
    bool applies, force, partial;
    bool resumes; /* an earlier one was interrupted */
    struct tree workspace, copy;
    struct step *steps; /* one for each of the ledger's entries */
    size_t needed, conflicts;
    struct git_objects objects;
};

#define AUTO_LANDING __attribute__((cleanup(landing_free)))

/* It is an apply if the run has a copy. */
struct landing landing_of(const struct review *review, bool force);
void landing_free(struct landing *landing);

/* Limits it to what lies at or below the paths given. False if the run changed nothing there. */
bool landing_choose(struct landing *landing, const char *path);

/* Changes nothing. Unless forced, it names and counts the paths where it would destroy something newer than the run. */
int landing_plan(struct landing *landing, struct error *error);

/* A path that cannot be changed is named, and does not stop the others. */
int landing_carry_out(struct landing *landing, struct error *error);

/* For the landing's own files: what a path is to become. */
int landing_goal(struct landing *landing, const struct ledger_entry *entry, struct version *goal);
