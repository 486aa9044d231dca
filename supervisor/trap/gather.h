/* Keeping the tracer and a held thread on one core while they take turns. Left alone, the scheduler wakes each on an
 * idle core, and that costs several times the stop itself. */
#pragma once

#include <sched.h>
#include <sys/types.h>

struct tether {
    pid_t tid;     /* 0 if it was left free */
    cpu_set_t had; /* its own mask */
};

struct gathering {
    int core;
    struct tether guest, tracer;
};

/* Does nothing where it cannot help. Until `scatter`, the thread must not run its own code, nor the tracer start a
 * thread. */
void gather(struct gathering *gathering, pid_t tid);
void scatter(struct gathering *gathering);
