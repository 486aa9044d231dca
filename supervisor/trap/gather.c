#include "supervisor/trap/gather.h"

#include "sysemu/base/base.h"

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

/* Returns whether the thread can now run on that core alone. */
static bool tie(struct tether *tether, pid_t tid, int core)
{
    cpu_set_t one = only(core);

    if (sched_getaffinity(tid, sizeof tether->had, &tether->had) < 0 || !CPU_ISSET(core, &tether->had))
        return false;
    if (CPU_EQUAL(&tether->had, &one))
        return true;
    tether->tid = sched_setaffinity(tid, sizeof one, &one) == 0 ? tid : 0;
    return tether->tid;
}

static void untie(struct tether *tether, int core)
{
    cpu_set_t one = only(core), all;
    pid_t tid = tether->tid;

    tether->tid = 0;
    if (!tid || !has_mask(tid, &one)) /* someone outside has chosen for it meanwhile */
        return;
    /* Linux remembers a mask, and a thread that had none would no longer follow its cpuset as that grows. */
    memset(&all, 0xff, sizeof all);
    if (sched_setaffinity(tid, sizeof all, &all) < 0 || !has_mask(tid, &tether->had))
        sched_setaffinity(tid, sizeof tether->had, &tether->had);
}

void gather(struct gathering *gathering, pid_t tid)
{
    gathering->core = sched_getcpu();
    if (gathering->core >= 0 && gathering->core < CPU_SETSIZE && tie(&gathering->guest, tid, gathering->core))
        tie(&gathering->tracer, getpid(), gathering->core);
}

void scatter(struct gathering *gathering)
{
    untie(&gathering->guest, gathering->core);
    untie(&gathering->tracer, gathering->core);
}
