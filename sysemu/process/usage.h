/* What the run's processes hold, as /proc shows it. */
#pragma once

#include <sys/stat.h>

#include "sysemu/process/members.h"

/* Calls `visit` for each regular file that one of them has open. `link` is its name under /proc. */
void usage_open_files(const struct members *members, void (*visit)(void *, const char *link, const struct stat *),
                      void *context);

/* Bytes of anonymous, swapped and shared memory. Unless `exact`, which is slow, a page that several processes share
 * counts for each. */
int64_t usage_memory(const struct members *members, bool exact);
