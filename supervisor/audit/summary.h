/* The closing summary: what changed, and what was denied. It keeps a bounded amount, and does no locking. */
#pragma once

#include "supervisor/audit/changes.h"
#include "supervisor/audit/denials.h"

struct summary {
    struct changes changes;
    struct denials denials;
};

void summary_note(struct summary *summary, const struct call *call, long result);

/* Call once the guests have ended: it looks at what is left of each file. `advice` follows any changes. */
void summary_print(const struct summary *summary, const struct sandbox *sandbox, const char *advice, const char *log,
                   const char *digest, struct text *out);

void summary_free(struct summary *summary);
