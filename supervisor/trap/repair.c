#include "supervisor/trap/repair.h"

#include "arch/numbers.h"
#include "arch/registers.h"
#include "sysemu/table.h"

/* These give EINTR even for a signal that is ignored, and only a traced thread is woken by one of those. Their
 * timeout would start again with a restart, so those that have one are left alone. */
static bool waits_without_timeout(const struct raw_call *call)
{
    switch (call->number) {
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
        return (int)call->args[3] < 0;
    case SYS_epoll_pwait2:
    case SYS_semtimedop:
        return !call->args[3];
    case SYS_rt_sigtimedwait:
        return !call->args[2];
    default:
        return call->number == SYS_semop;
    }
}

void repair_interrupted_call(const struct task *task, enum trap trap)
{
    struct registers registers;
    struct raw_call call;

    if (registers_get(task->tid, &registers) < 0 || registers.number < 0)
        return;
    call.number = registers.number;
    registers_args(&registers, call.args);
    const struct syscall *row = syscall_find(call.number);
    long result = registers_result(&registers);

    /* A signal that comes before a server has taken the notification fails the call, though stat never fails so
     * natively. Nothing has been done yet, so the call can be made again once the handler has run. */
    bool notifies =
        trap_notifies(trap) && (!row || (!syscall_is_native(row, call.args) && !(row->flags & ROW_MAY_WAIT)));
    if (result == -ERESTARTSYS && notifies && !same_call(&call, &task->interrupted))
        registers_answer(&registers, -ERESTARTNOINTR);
    else if (result == -EINTR && waits_without_timeout(&call))
        registers_answer(&registers, -ERESTARTNOHAND);
    else
        return;
    registers_set(task->tid, &registers);
}
