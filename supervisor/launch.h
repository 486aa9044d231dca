/* Starting the first guest. */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "supervisor/trap/supervisor.h"

/* What the supervisor changes for its own sake, and the command gets back. */
struct inheritance {
    sigset_t mask;
    struct sigaction on_child;
    struct rlimit descriptors;
    mode_t umask;
};

/* Call first of all. It also keeps descriptors 0 to 2 from being reused, and all others from being inherited. */
void launch_prepare(struct inheritance *inheritance);

/* Runs confined, in place of a command, and returns the exit status. It has a copy of the supervisor's memory. */
struct probe {
    int (*run)(const struct sandbox *sandbox, void *context);
    void *context;
};

struct launch {
    char **command, **environment;
    const char *directory;
    const struct inheritance *inheritance;
    const struct host *host;
    const struct probe *probe; /* or NULL */
};

/* Returns the pid of a process that is traced and confined. It runs the command once its calls are served. */
pid_t launch(struct supervisor *supervisor, const struct launch *request, struct error *error);
