/* The closing summary: what changed, and what was denied. It keeps a bounded amount, and does no locking. */
#pragma once

#include "sysemu/base/map.h"
#include "sysemu/call.h"

struct summary {
    struct map touched; /* by host path */
    struct map notable; /* the same, for files that call for a review. They have room of their own. */
    struct map denied;
    size_t touches_dropped, notable_dropped, denials_dropped;
};

void summary_note(struct summary *summary, const struct call *call, long result);

/* Call once the guests have ended: it looks at what is left of each file. */
void summary_print(const struct summary *summary, const char *workspace, const char *log, struct text *out);

void summary_free(struct summary *summary);
