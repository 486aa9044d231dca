/* A recorded run, opened for diff, undo or apply. */
#pragma once

#include "supervisor/records/runs.h"
#include "supervisor/recovery/ledger.h"

struct review {
    struct user user;
    struct runs runs;
    const struct recorded_run *run;
    int lock, home;
    int workspace, copy; /* O_PATH. The second is negative unless a scratch copy waits to be applied. */
    bool live, scratch;
    struct ledger ledger;
};

#define REVIEW_INIT ((struct review){.lock = -1, .home = -1, .workspace = -1, .copy = -1, .ledger = LEDGER_INIT})
#define AUTO_REVIEW __attribute__((cleanup(review_close)))

/* Takes the records' lock, and lists them. */
int review_begin(struct review *review, struct error *error);

/* Chooses the run that `word` means: an id, a name, the path of its log, or NULL for this workspace's latest. */
int review_choose(struct review *review, const char *word, struct error *error);

/* Takes the identity that the run had, and reads its journal. A run that was killed gets its end state now. */
int review_open(struct review *review, struct error *error);

void review_close(struct review *review);

/* Where the run's changes are. */
static inline int review_root(const struct review *review)
{
    return review->copy >= 0 ? review->copy : review->workspace;
}

/* Prints "picket: PATH: WHAT", for a path of the ledger. */
void review_tell(const char *path, const char *what);
