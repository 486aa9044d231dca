#include "supervisor/recovery/retention.h"

#include <sys/resource.h>
#include <time.h>

#include "supervisor/recovery/holdings.h"
#include "sysemu/base/files.h"
#include "sysemu/base/path.h"
#include "sysemu/base/quantity.h"

enum { SWEEP_EVERY_S = 60, LOCK_FD = 3, NICENESS = 10 };

struct limits {
    int64_t runs, size, age_ms;
    bool chosen; /* a profile set one of them */
};

static const char *limit_of(const struct policy *policy, enum key key, const char *fallback, bool *chosen)
{
    const char *value = policy_value(policy, key);
    *chosen |= value != NULL;
    return value ? value : fallback;
}

static struct limits read_limits(const struct policy *policy)
{
    struct limits limits = {0};
    limits.runs = parse_count(limit_of(policy, KEY_KEEP_RUNS, "1000", &limits.chosen));
    limits.size = parse_size(limit_of(policy, KEY_KEEP_SIZE, "5GiB", &limits.chosen));
    limits.age_ms = parse_duration(limit_of(policy, KEY_KEEP_AGE, "30d", &limits.chosen));
    return limits;
}

/* From the newest back, as long as they fit. The run that is starting counts as the first. */
static void sweep(const struct user *user, struct limits limits, int64_t began_us)
{
    AUTO_RUNS struct runs runs = runs_list(user);
    int64_t count = 1, size = 0;
    struct error unused;

    for (size_t i = runs.count; i-- > 0;) {
        const struct recorded_run *run = &runs.items[i];
        struct stat log;
        if (run->started >= began_us || stat(run->log, &log) < 0 || log_is_live(run->log) ||
            holdings_await_apply(user, run) || holdings_await_repeat(user, run))
            continue;
        int64_t age_ms = began_us / 1000 - (log.st_mtim.tv_sec * 1000 + log.st_mtim.tv_nsec / 1000000);
        if (!run->started && age_ms < SWEEP_EVERY_S * 1000) /* it may be about to lock its log */
            continue;
        bool fits = ++count <= limits.runs && age_ms <= limits.age_ms;
        int64_t own = fits && size <= limits.size ? holdings_size(user, run) : 0;
        size += own > limits.size ? 0 : own; /* one that is too large by itself takes no others with it */
        /* However much the last run changed, the next does not take its undo away. */
        if (!fits || ((size > limits.size || own > limits.size) && count > 2))
            holdings_remove(user, run, &unused);
    }
}

/* Nothing may wait on it: not a reader of the run's output, and not the terminal. */
static _Noreturn void become_sweeper(const struct user *user, struct limits limits, int64_t began_us, int lock)
{
    int nothing = open("/dev/null", O_RDWR);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    dup2(lock, LOCK_FD);
    close_from(LOCK_FD + 1);
    setsid();
    if (chdir("/") < 0) /* the workspace may be about to be unmounted */
        _exit(1);
    setpriority(PRIO_PROCESS, 0, NICENESS);
    sweep(user, limits, began_us);
    _exit(0);
}

void retention_start(const struct user *user, const struct policy *policy)
{
    AUTO_FREE char *stamp = path_from(user->state, "swept");
    struct limits limits = read_limits(policy);
    struct timespec now;
    struct stat last;

    clock_gettime(CLOCK_REALTIME, &now);
    bool stamped = stat(stamp, &last) == 0;
    if (stamped && !limits.chosen && llabs(now.tv_sec - last.st_mtime) < SWEEP_EVERY_S)
        return;
    AUTO_CLOSE int lock = holdings_lock(user, LOCK_EX | LOCK_NB);
    AUTO_CLOSE int file = lock < 0 ? -1 : open(stamp, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (file >= 0 && futimens(file, NULL) == 0 && (stamped || limits.chosen) && fork() == 0)
        become_sweeper(user, limits, now.tv_sec * 1000000 + now.tv_nsec / 1000, lock);
}
