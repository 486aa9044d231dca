/* Passing descriptors to and from a held guest, over a socket that the guest is made to open.
 *
 * NOTIF_ADDFD refuses O_PATH, and Docker refuses pidfd_getfd. Another thread can swap any descriptor number used here,
 * but only for one that the guest holds already, and the supervisor judges what it receives. */
#pragma once

#include "sysemu/net/address.h"

struct hold;

struct channel {
    int listener;
    struct sockname name;
};

/* Takes over an unbound Unix stream socket. It must have been made inside the guest's Landlock domain, which lets
 * guests connect to no other. */
int channel_init(struct channel *channel, int socket, struct error *error);

/* As the guest operations of the same names. */
int channel_borrow(struct hold *hold, int fd);
int channel_install(struct hold *hold, int *fd, int open_flags);
int channel_change_directory(struct hold *hold, int fd);
