/* Running the commands that give secrets. They run unconfined, as the user who started Picket. */
#pragma once

#include "sysemu/base/text.h"
#include "sysemu/policy/policy.h"

enum { LONGEST_SECRET = 16 << 10 };

struct minting {
    const struct policy *policy;
    char *path; /* PATH, without what a guest could write */
    mode_t umask;
};

/* Appends what the command prints. `complaints` gets its standard error, which may hold the value. */
int minting_run(const struct minting *minting, const struct setting *command, struct text *value,
                struct text *complaints, struct error *error);

/* Drops a final line break, and checks that what is left can stand in a header. */
int secret_value_check(struct text *value, struct error *error);

/* Starts the keeper, a process that runs a command again whenever the gateway asks, and ends when the socket that this
 * returns is closed. Call before any change of identity. */
int minting_start_keeper(const struct minting *minting, struct error *error);
