/* What a guest is told of the user: variables, and a name for git. */
#pragma once

#include "sysemu/base/text.h"
#include "sysemu/policy/policy.h"

/* A NULL-ended list, which environment_free() releases. */
char **environment_build(const struct policy *policy, const char *home, const char *workspace, const char *run);
void environment_free(char **environment);

/* The text of a git config with the user's name and e-mail, and nothing else of theirs. Empty if there are none. */
void environment_git_config(const char *home, const char *workspace, struct text *out);
