/* The servers: threads that answer seccomp notifications. */
#pragma once

#include "supervisor/trap/supervisor.h"

/* Once a server has taken a notification, only a fatal signal ends the wait, so no call is ever done twice. A kernel
 * that has this has every other part of notifications that is needed. */
#define NOTIFY_FILTER_FLAGS (SECCOMP_FILTER_FLAG_NEW_LISTENER | 1UL << 5 /* WAIT_KILLABLE_RECV, Linux 5.19 */)

/* Every idle server wakes for each call, so more of them make each call dearer. */
enum { SERVER_COUNT = 2 };

struct servers {
    struct supervisor *supervisor;
    pthread_t threads[SERVER_COUNT];
    size_t count;
    _Atomic bool stopping;
};

int servers_start(struct servers *servers, struct supervisor *supervisor, struct error *error);
void servers_stop(struct servers *servers);

bool notification_is_live(int listener, uint64_t id);

/* `result` may be CALL_PROCEEDS. */
void notification_answer(int listener, uint64_t id, long result);
