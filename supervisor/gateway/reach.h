/* How far inside an address lies. Whoever controls a name must not be able to point it at the host or its network. */
#pragma once

#include "sysemu/net/address.h"

enum reach {
    REACH_PUBLIC,
    REACH_PRIVATE, /* no wildcard may lead there */
    REACH_LOCAL,   /* loopback, link-local, multicast or a cloud's metadata service: no name may */
};

enum reach reach_of(const struct endpoint *address);
