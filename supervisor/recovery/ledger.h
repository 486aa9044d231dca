/* A run's journal, read back, with what became of each path. Failures are negative errnos. */
#pragma once

#include "sysemu/base/map.h"
#include "sysemu/journal/format.h"
#include "sysemu/journal/tree.h"

#define END_FILE "end" /* beside the journal */

/* The kind of a record in that file. A path that has none there was removed. */
enum outcome {
    OUTCOME_CHANGED,
    OUTCOME_UNCHANGED,
    OUTCOME_REFRESHED, /* git's index, with the same staged */
    OUTCOME_UNKNOWN,   /* the run was killed, and the file changed before anything had looked at it */
    OUTCOME_LAST,      /* of no path: it closes the file, and its `where` is the journal's length */
};

struct ledger_entry {
    struct record before, after;
};

struct mapping {
    const char *bytes;
    size_t length;
};

struct ledger {
    int dir; /* negative if there is no journal */
    struct mapping journal, end;
    struct text new_end; /* if the end has just been made, `end` is this */
    bool ended;
    struct timespec last_pulse;
    struct ledger_entry *entries; /* by path, so a directory comes before what is in it */
    size_t count;
    struct map hidden; /* the paths that have a MARK_HIDDEN */
};

#define LEDGER_INIT ((struct ledger){.dir = -1})
#define AUTO_LEDGER __attribute__((cleanup(ledger_close)))

/* `home` is the run's directory. Without a journal there, the ledger is empty. */
int ledger_open(struct ledger *ledger, int home, struct error *error);
void ledger_close(struct ledger *ledger);

/* For one that has no end yet. It takes the bytes over. */
int ledger_take_end(struct ledger *ledger, struct text *end, struct error *error);

/* By the first `length` bytes of `path`; or NULL. */
struct ledger_entry *ledger_find(const struct ledger *ledger, const char *path, size_t length);

/* What the path was before the run. A saved copy of the wrong size is EBADMSG. */
int ledger_original(const struct ledger *ledger, const struct ledger_entry *entry, struct version *version);

/* Whether `now` is that `original`. Of a file with other names, a copy will not do. */
bool ledger_is_original(const struct ledger_entry *entry, const struct version *original, const struct version *now);

/* False if a file that was saved by a link has since been written by another name. */
bool ledger_is_intact(const struct ledger_entry *entry, const struct version *original);

static inline bool has_changed(const struct ledger_entry *entry)
{
    return entry->after.head.kind != OUTCOME_UNCHANGED;
}
