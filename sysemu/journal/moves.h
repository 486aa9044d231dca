/* A rename changes every path below both of its names. For the journal's own files, which hold its lock. */
#pragma once

#include "sysemu/journal/journal.h"

int moves_save(struct journal *journal, const struct place *from, const struct place *to, bool exchange);
