/* Whether a log is as its supervisor wrote it. */
#pragma once

#include "supervisor/audit/chain.h"
#include "supervisor/records/log_reader.h"

/* Reads it all, leaving the last digest in `chain`. The error names the first line that is wrong. */
int log_check(struct log_reader *log, struct chain *chain, struct error *error);
