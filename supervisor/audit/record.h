/* The files that a log is written to. For the log's own code. */
#pragma once

#include "supervisor/audit/audit.h"

/* Empties and locks --audit's file. */
void record_claim_copy(struct audit *audit);

/* Numbers, stamps and chains an event, and writes it with one call, so that a supervisor that is killed leaves every
 * event that it had answered. */
void record_line(struct audit *audit, const char *event, const struct text *fields);
