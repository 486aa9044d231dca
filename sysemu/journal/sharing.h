/* Files with several names. For the journal's own files, which hold its lock.
 *
 * A file's names cannot be listed, so one that had several before the run may have one outside. It is never changed:
 * the name that the guest used gets a copy first. Links that the run makes to any other file work as usual. */
#pragma once

#include "sysemu/journal/journal.h"

/* Gives the file a numbered name in the journal's directory, if the file system lets it. */
bool sharing_keep_link(struct journal *journal, int location, const struct stat *status, uint64_t *number);

/* The file is about to lose a name. Another thread may be about to change it by that name, and count one too few. */
void sharing_note_removal(struct journal *journal, const struct place *place);

/* All of its names, present and future, are the run's to change it by. */
void sharing_note_own(struct journal *journal, int location);

/* Saves the file, and sees to it that a change reaches neither a name from before the run nor the journal's. */
int sharing_before_change(struct journal *journal, const struct place *place);
int sharing_before_link(struct journal *journal, const struct place *place);
