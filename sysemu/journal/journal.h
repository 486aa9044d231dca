/* The journal: what each path of the workspace was before the run first changed it.
 *
 * A path without a record is as it was at the start. A record is written before the change, and is true whether or not
 * the change then happens, so the supervisor may be killed at any moment.
 *
 * The caller holds the names lock. A failure is a negative errno, and the change must then not be made. */
#pragma once

#include "sysemu/journal/lull.h"
#include "sysemu/journal/pulse.h"
#include "sysemu/view/place.h"

struct journal {
    int home; /* the run's directory; or -1, and then nothing is saved, but hard links are still unshared */
    struct shield *shield;

    pthread_mutex_t lock; /* see turn.h */
    pthread_cond_t resumed;
    struct pause *pauses;
    int dir, file; /* made for the first record */
    off_t length;
    uint64_t last_content;
    struct map paths;    /* those that have a record */
    struct map contents; /* from a hash and a size to where such content is */
    struct map inodes;   /* see sharing.h */
    struct pulse pulse;
    struct lull lull;
};

#define JOURNAL_INIT ((struct journal){.home = -1, .dir = -1, .file = -1})

/* Releases all but `home`. */
void journal_end(struct journal *journal);

/* A guest writes to its standard streams unseen, so call this before it starts. */
int journal_before_launch(struct journal *journal);

/* For a change other than a move. If the file has to be unshared, the place's descriptor becomes one for the copy. */
int journal_before_change(struct journal *journal, const struct place *place, enum change change);

/* The file is about to get another name. */
int journal_before_link(struct journal *journal, const struct place *place);

/* The caller holds the names lock exclusively. */
int journal_before_move(struct journal *journal, const struct place *from, const struct place *to, bool exchange);

/* A name beside the place, under which the supervisor can prepare a file. Undo removes what a kill leaves there. */
struct spare_name {
    char string[sizeof ".picket-0123456789abcdef"];
};
int journal_spare_name(struct journal *journal, const struct place *place, struct spare_name *name);
