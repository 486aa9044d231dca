/* Whether a value from a log may stand in a profile. A guest chose it, and may have chosen it for this. */
#pragma once

#include "supervisor/setup/user.h"
#include "sysemu/policy/policy.h"

enum standing {
    GRANTED,
    RISKY,    /* valid, but for the user to turn on */
    UNUSABLE, /* no rule says just this, or one would stop a run */
};

struct vetted {
    enum standing standing;
    const char *why;      /* unless granted */
    char *value, *second; /* as a profile spells them */
};

struct vetter {
    const struct user *user;
    const char *workspace; /* may be empty */
    long entries_seen;     /* in the search for credentials */
};

struct vetted vet(struct vetter *vetter, enum key key, const char *value);
void vetted_free(struct vetted *vetted);
