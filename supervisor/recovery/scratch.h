/* Copying the workspace, for --scratch. */
#pragma once

#include "sysemu/policy/shield.h"

/* Fills the empty directory `to` from the shield's workspace, leaving out what is behind a FENCE_HIDDEN. */
int scratch_copy(const struct shield *shield, int to, bool show_progress, struct error *error);
