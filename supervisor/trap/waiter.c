#include "supervisor/trap/waiter.h"

static bool is_final(int status)
{
    return !WIFSTOPPED(status) || event_of(status) == PTRACE_EVENT_EXEC;
}

static void enqueue(struct waiter *waiter, struct report report)
{
    /* An earlier stop under this id is void, and acting on it would resume whichever thread has the id now. */
    for (size_t i = waiter->first; is_final(report.status) && i < waiter->count; i++)
        if (waiter->queue[i].tid == report.tid && !is_final(waiter->queue[i].status))
            waiter->queue[i].tid = 0;
    *APPEND(waiter->queue, waiter->count) = report;
}

/* waitpid always prefers the same threads, so all that is ready is taken first, and then served in turn. */
bool waiter_next(struct waiter *waiter, struct report *report)
{
    for (;;) {
        if (waiter->first == waiter->count) {
            waiter->first = waiter->count = 0;
            while ((report->tid = waitpid(-1, &report->status, __WALL | WNOHANG)) > 0)
                enqueue(waiter, *report);
        }
        if (waiter->first == waiter->count)
            return false;
        *report = waiter->queue[waiter->first++];
        if (report->tid)
            return true;
    }
}

/* Waiting for any thread scans them all. But waiting for a leader alone could hang: its death is reported only once
 * its other threads are reaped. */
bool waiter_await(struct waiter *waiter, pid_t tid, bool is_leader, int *status)
{
    for (size_t i = waiter->first; i < waiter->count; i++) {
        if (waiter->queue[i].tid != tid)
            continue;
        *status = waiter->queue[i].status;
        if (!is_final(*status))
            waiter->queue[i].tid = 0;
        return !is_final(*status);
    }
    for (;;) {
        pid_t reported = waitpid(is_leader ? -1 : tid, status, __WALL);
        if (reported < 0 && errno != EINTR)
            return false;
        if (reported == tid && !is_final(*status))
            return true;
        if (reported > 0)
            enqueue(waiter, (struct report){reported, *status});
        if (reported == tid)
            return false;
    }
}
