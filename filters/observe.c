/* Changing a compiled filter as a run starts, which takes no libseccomp. */
#include "filters/filter.h"

#include <linux/seccomp.h>

static void append(struct sock_fprog *program, struct sock_filter step)
{
    program->filter[program->len++] = step;
}

struct sock_fprog filter_observe(const struct sock_fprog *filter, enum trap trap, const int *numbers, size_t count)
{
    const struct sock_filter stop = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE | FILTER_MARK);
    struct sock_fprog copy = {filter->len, allocate((filter->len + 2 * count + 2) * sizeof stop)};

    memcpy(copy.filter, filter->filter, filter->len * sizeof stop);
    FOR_EACH(step, copy.filter, copy.len) {
        if (step->code != (BPF_RET | BPF_K))
            continue;
        if (step->k == SECCOMP_RET_ALLOW)
            *step = numbers ? (struct sock_filter)BPF_STMT(BPF_JMP | BPF_JA, copy.filter + copy.len - step - 1) : stop;
        else if (step->k == (SECCOMP_RET_ERRNO | ENOSYS) && !numbers) /* it must still outrank an outer listener */
            step->k = (trap == TRAP_SIGSYS ? SECCOMP_RET_TRAP : SECCOMP_RET_TRACE) | FILTER_MARK;
    }
    append(&copy, (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)));
    FOR_EACH(number, numbers, count) {
        append(&copy, (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, *number, 0, 1));
        append(&copy, stop);
    }
    append(&copy, (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
    return copy;
}
