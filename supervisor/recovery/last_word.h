/* Until when a run that was killed can have changed each file. */
#pragma once

#include "supervisor/recovery/ledger.h"
#include "sysemu/base/map.h"

struct last_word {
    int64_t dead_by_ns;
    int64_t lull_ns; /* 0 if it was not killed in a lull */
    struct map open; /* the inode numbers of the files that it could write then */
};

/* For a run that ended by itself. */
#define LAST_WORD_NONE ((struct last_word){INT64_MAX})

/* Waits until the guests must have died. */
struct last_word last_word_of(const struct ledger *ledger);
void last_word_free(struct last_word *word);

/* Whether the file's last change came too late to be the run's. */
bool last_word_precedes(const struct last_word *word, const struct stat *file);
