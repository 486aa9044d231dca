/* The servers: threads that take seccomp notifications.
 *
 * The kernel wakes every idle server for each call, so there are only as many as have work. A steward adds one when
 * calls are kept waiting, be it by many guests or by one slow call, and a server that only gets in the way rests. */
#pragma once

#include <sched.h>

#include "supervisor/trap/supervisor.h"

enum { MOST_SERVERS = 16 };

struct servers {
    struct supervisor *supervisor;
    _Atomic bool stopping;

    _Atomic int taking, busy;           /* servers that are not resting, and those of them that are in a call */
    _Atomic unsigned served, last_turn; /* calls so far, and when the caller last changed */
    _Atomic pid_t last_caller;
    _Atomic bool steward_sleeps;
    _Atomic bool seated[CPU_SETSIZE]; /* a server keeps to that core */

    pthread_mutex_t lock;
    pthread_cond_t for_steward, for_resting;
    int resting, recalled, cores;
    pthread_t steward, threads[MOST_SERVERS];
    size_t count;
};

int servers_start(struct servers *servers, struct supervisor *supervisor, struct error *error);
void servers_stop(struct servers *servers);
