#include "supervisor/trap/supervisor.h"

int supervisor_init(struct supervisor *supervisor, struct error *error)
{
    supervisor->listener = -1;
    supervisor->tasks =
        (struct tasks){.lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP, .view = &supervisor->sandbox->view};
    return arena_init(&supervisor->arena, error);
}

void supervisor_free(struct supervisor *supervisor)
{
    worker_dismiss(supervisor->spare);
    arena_free(&supervisor->arena);
    map_clear(&supervisor->tasks.by_tid, NULL);
    free(supervisor->mailbox.letters);
    free(supervisor->waiter.queue);
}
