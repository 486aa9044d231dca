/* Looking a name up, and connecting to whichever of its addresses answers first. Each activates `wake` when done. */
#pragma once

#include <event2/dns.h>
#include <event2/event.h>

#include "sysemu/net/host.h"

enum { MOST_ADDRESSES = 8 };

struct addresses {
    struct endpoint items[MOST_ADDRESSES];
    size_t count;
};

struct search {
    struct event *wake; /* NULL once nobody waits for it */
    uint16_t port;
    bool done;
    const char *failure;
    struct addresses found; /* the two families by turns */
};

/* Nothing is cached, so an address that changes is followed. */
struct search *search_start(struct evdns_base *dns, const struct authority *name, struct event *wake);
void search_drop(struct search *search);

struct dial {
    struct event *wake, *pace;
    struct addresses addresses;
    struct event *attempts[MOST_ADDRESSES]; /* NULL before and after */
    size_t started, failed;

    bool done;
    int fd; /* then a connected socket for the caller to take, or a negative errno */
    struct endpoint reached;
};

void dial_start(struct dial *dial, const struct addresses *addresses, struct event *wake);

/* Does nothing to a zeroed one. */
void dial_free(struct dial *dial);
