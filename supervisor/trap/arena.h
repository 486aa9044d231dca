/* Memory that the supervisor shares with guests, for the arguments of calls that run in them.
 *
 * Both parts are System V segments, since shmat takes registers alone: no path or descriptor that another thread could
 * swap. The pinned part is attached read-only, which neither mprotect nor /proc/PID/mem can undo, and the filter keeps
 * guests from unmapping or replacing anything there. The scratch part is writable, and nothing in it is trusted. */
#pragma once

#include "sysemu/guest.h"

enum {
    SCRATCH_SIZE = 0x10000,
    SCRATCH_ADDRESS = GUEST_RESERVED_END - SCRATCH_SIZE,
    PINNED_ADDRESS = GUEST_RESERVED_START,
    PINNED_SIZE = SCRATCH_ADDRESS - PINNED_ADDRESS,
};

struct pin {
    uint32_t offset, size;
};

struct arena {
    int pinned_id, scratch_id;
    char *pinned, *scratch; /* the supervisor's own mappings */
    struct pin *pins;       /* in use, by offset */
    size_t count;
};

int arena_init(struct arena *arena, struct error *error);
void arena_free(struct arena *arena);

/* Copies bytes in, and returns their address in a guest, or 0 if there is no room. */
uint64_t arena_pin(struct arena *arena, const void *bytes, size_t length);
void arena_unpin(struct arena *arena, uint64_t address);

/* Whether a thread has the pinned part, as it does if its parent had at the fork. */
bool arena_is_attached(const struct arena *arena, pid_t tid);
