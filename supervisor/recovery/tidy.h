/* Putting a journal's saved files in order, once its end is known. None of it needs to succeed. */
#pragma once

#include "supervisor/recovery/ledger.h"

void tidy_saved_files(const struct ledger *ledger);
