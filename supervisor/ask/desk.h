/* Where the operator answers: a socket in the state directory, which no view shows. Its messages are packets:
 *
 *   list                           answered by `run NAME WORKSPACE`, `held ID DEED SUBJECT PID EXE MS_LEFT`..., `done`
 *   answer ID yes|no once|always   answered by `done`, or `unknown`
 *   show ID                        if this connection ends before the answer, that is no */
#pragma once

#include "sysemu/ask/questions.h"
#include "sysemu/net/address.h"

#define DESKS_FOLDER "asking"

struct desk {
    int listener;
    struct questions *questions;
    const char *name, *workspace;
    pthread_t thread;
    _Atomic bool stopping;
};

#define DESK_INIT ((struct desk){.listener = -1})

/* Connects to an entry of the open folder, or returns -1. A run cannot remove its own socket, so this removes one that
 * is dead. */
int desk_call(int folder, const char *run);

/* Call before the run takes another identity. */
int desk_open(struct desk *desk, const char *state, const char *run, struct error *error);

/* These two do nothing unless it is open. */
int desk_start(struct desk *desk, struct error *error);
void desk_stop(struct desk *desk);
