/* Looking a name up, and connecting to whichever of its addresses answers first. Each activates `wake` when done. */
#pragma once

#include <event2/dns.h>
#include <event2/event.h>

#include "sysemu/net/host.h"

enum { MOST_ADDRESSES = 8, MOST_NAME_SERVERS = 3 };

/* One resolver for each, since libevent would ask them by turns, and a later one may lack a VPN's or a site's names. */
struct name_servers {
    struct evdns_base *items[MOST_NAME_SERVERS];
    size_t count;
};

/* Reads /etc/resolv.conf and /etc/hosts. */
bool name_servers_load(struct name_servers *servers, struct event_base *base);

struct addresses {
    struct endpoint items[MOST_ADDRESSES];
    size_t count;
};

struct search {
    struct event *wake; /* NULL once nobody waits for it */
    const struct name_servers *servers;
    struct authority name;
    size_t asked;
    bool done;
    const char *failure;
    struct addresses found; /* the two families by turns */
};

/* Nothing is cached, so an address that changes is followed. */
struct search *search_start(const struct name_servers *servers, const struct authority *name, struct event *wake);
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
