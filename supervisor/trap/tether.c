#include "supervisor/trap/tether.h"

static cpu_set_t only(int core)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(core, &set);
    return set;
}

static bool has_mask(pid_t tid, const cpu_set_t *wanted)
{
    cpu_set_t mask;
    return sched_getaffinity(tid, sizeof mask, &mask) == 0 && CPU_EQUAL(&mask, wanted);
}

bool tether_tie(struct tether *tether, pid_t tid, int core)
{
    if (core < 0 || sched_getaffinity(tid, sizeof tether->had, &tether->had) < 0 || !CPU_ISSET(core, &tether->had))
        return false;
    cpu_set_t one = only(core);
    if (CPU_EQUAL(&tether->had, &one))
        return true;
    tether->core = core;
    tether->tid = sched_setaffinity(tid, sizeof one, &one) == 0 ? tid : 0;
    return tether->tid;
}

void tether_untie(struct tether *tether)
{
    cpu_set_t one = only(tether->core), all;
    pid_t tid = tether->tid;

    tether->tid = 0;
    if (!tid || !has_mask(tid, &one)) /* someone outside has chosen for it meanwhile */
        return;
    /* Linux remembers a mask, and a thread that had none would no longer follow its cpuset as that grows. */
    memset(&all, 0xff, sizeof all);
    if (sched_setaffinity(tid, sizeof all, &all) < 0 || !has_mask(tid, &tether->had))
        sched_setaffinity(tid, sizeof tether->had, &tether->had);
}
