/* To the shell, the supervisor is the job. This makes it act as the command would: it passes signals on, and stops
 * when the command does. */
#pragma once

#include <signal.h>

#include "sysemu/base/base.h"

struct job {
    pid_t command; /* 0 once it has ended */
    sigset_t awaited;
    bool on_terminal;
    bool interrupted; /* by Ctrl-C */

    bool stop_was_asked; /* of the supervisor too */
    int stop_signal;     /* by which the command is stopped, or 0 */
    int64_t stop_at;     /* when the supervisor follows it, or 0 */

    struct {
        int signal;
        pid_t sender;
        int64_t time;
    } delivered; /* the last that the command got from outside */
};

/* Blocks the signals that the tracer waits for. Call before any thread or process is started. */
void job_init(struct job *job);

/* Sleeps until there may be something to do. Returns a signal for job_relay(), or one with number 0. */
siginfo_t job_wait(struct job *job, bool only_look);

/* Call once the stops that were pending have been handled. */
void job_relay(struct job *job, const siginfo_t *info);

/* `signal` is 0 when the command has been continued. */
void job_note_stop(struct job *job, int signal);
void job_note_delivery(struct job *job, pid_t tid, int signal);
