/* Keeping a thread on one core for a while. Waking another core costs several times what a trapped call does. */
#pragma once

#include <sched.h>

#include "sysemu/base/base.h"

struct tether {
    pid_t tid; /* 0 if there is nothing to undo */
    int core;
    cpu_set_t had;
};

/* Returns whether the thread can now run on that core alone. It is never put on one that its mask leaves out. */
bool tether_tie(struct tether *tether, pid_t tid, int core);

void tether_untie(struct tether *tether);
