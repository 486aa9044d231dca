#include "supervisor/trap/supervisor.h"

int supervisor_init(struct supervisor *supervisor, struct sandbox *sandbox, struct audit *audit, struct egress *egress,
                    enum trap trap, struct error *error)
{
    *supervisor = (struct supervisor){
        .sandbox = sandbox,
        .audit = audit,
        .egress = egress,
        .trap = trap,
        .listener = -1,
        .tasks = {.lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP, .view = &sandbox->view},
    };
    return arena_init(&supervisor->arena, error);
}

void supervisor_free(struct supervisor *supervisor)
{
    arena_free(&supervisor->arena);
    map_clear(&supervisor->tasks.by_tid, NULL);
    free(supervisor->mailbox.letters);
    free(supervisor->waiter.queue);
}
