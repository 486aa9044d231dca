/* The merged policy: every setting from the profiles and the command line, in the order read. Each value was checked
 * when it was added. The view, the shield and the network are compiled from it. */
#pragma once

#include "sysemu/base/base.h"

enum key {
    KEY_READ,
    KEY_WRITE,
    KEY_HIDE,
    KEY_GUARD,
    KEY_UNHIDE,
    KEY_UNGUARD,
    KEY_ALLOW,
    KEY_SOCKET,
    KEY_LISTEN,
    KEY_ENV_PASS,
    KEY_ENV_SET,
    KEY_AUDIT_LEVEL,
    KEY_PTRACE,
    KEY_COUNT,
};

struct setting {
    enum key key;
    char *value;  /* a host path is absolute; for KEY_ENV_SET, the variable's name */
    char *second; /* where a path is shown, or a variable's value; else NULL */
    char *origin; /* "FILE:LINE", or the flag as typed */
    bool builtin;
};

struct policy {
    struct setting *settings;
    size_t count;
    char **sources; /* the profile files that were read, as absolute paths with their links unresolved */
    size_t source_count;
};

void policy_free(struct policy *policy);

/* The value that holds for a key with one value, or NULL. */
const char *policy_value(const struct policy *policy, enum key key);

/* Whether the workspace or a tree of files.write holds real path `path`, and does not hold `but_not`, which may be
 * NULL. */
bool policy_lets_write(const struct policy *policy, const char *workspace, const char *path, const char *but_not);

/* Why a call was refused, and what would allow it. The strings outlive the run. */
struct denial {
    const char *rule; /* NULL if nothing was refused */
    const char *flag; /* takes the call's target as its argument; NULL if no flag would help */
};
