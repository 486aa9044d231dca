/* One of a connection's two sockets, with its buffers. Nothing here blocks; `true` means that something happened. */
#pragma once

#include <event2/buffer.h>
#include <event2/event.h>
#include <openssl/ssl.h>

#include "sysemu/base/base.h"

/* What all sides share. Reads shrink as the buffers fill, so that slow readers cannot exhaust memory. */
struct pool {
    size_t buffered;
    int pipe[2]; /* for splicing; empty between calls */

    uint64_t sendable; /* what is left of the run's budget of bytes */
    bool overdrawn;    /* more is waiting to go out */
};

int pool_init(struct pool *pool);

struct side {
    int fd;
    SSL *tls; /* or NULL */
    struct evbuffer *in, *out;
    struct pool *pool;
    struct event *watch, *wake;

    bool outward;            /* what it sends is charged to the pool */
    bool readable, writable; /* the watch is edge-triggered, so these hold until a call would block */
    bool ended;              /* no more will be read */
    bool abrupt;             /* and TLS was not closed properly */
    bool shut;               /* no more will be written */
    int error;
    uint64_t received, sent;
};

/* `wake` is activated whenever the socket's state changes. */
void side_init(struct side *side, struct pool *pool, struct event *wake);

/* Takes over a non-blocking socket. */
void side_attach(struct side *side, int fd);

/* With `reset`, the peer sees ECONNRESET. */
void side_free(struct side *side, bool reset);

/* Reads more, unless `enough` bytes are in already. */
bool side_fill(struct side *side, size_t enough);
bool side_flush(struct side *side);

/* Moves up to `most` bytes toward the other side, by splice if it can, and returns how many. */
size_t side_pass(struct side *from, struct side *to, uint64_t most);

/* Once `from` has ended and all of it has been written to `to`, ends that too. */
bool side_pass_end(const struct side *from, struct side *to);
void side_shut(struct side *side, bool abrupt);

static inline size_t side_unread(const struct side *side)
{
    return evbuffer_get_length(side->in);
}

static inline size_t side_unsent(const struct side *side)
{
    return evbuffer_get_length(side->out);
}

static inline bool side_is_spent(const struct side *side)
{
    return side->ended && !side_unread(side);
}

/* All that is unread, in one piece. */
static inline const uint8_t *side_peek(struct side *side)
{
    return side_unread(side) ? evbuffer_pullup(side->in, -1) : (const uint8_t *)"";
}
