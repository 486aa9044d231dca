#include "supervisor/arch/arch.h"

#include <sys/ptrace.h>

enum { SYSCALL_INSTRUCTION = 0x050f, SYSCALL_LENGTH = 2 };

int registers_get(pid_t tid, struct registers *registers)
{
    return or_errno(ptrace(PTRACE_GETREGS, tid, NULL, &registers->raw));
}

int registers_set(pid_t tid, const struct registers *registers)
{
    return or_errno(ptrace(PTRACE_SETREGS, tid, NULL, &registers->raw));
}

/* The kernel and the filter both read only the low half. */
long registers_number(const struct registers *registers)
{
    return (int)registers->raw.orig_rax;
}

void registers_args(const struct registers *registers, uint64_t args[6])
{
    const struct user_regs_struct *raw = &registers->raw;
    memcpy(args, (uint64_t[]){raw->rdi, raw->rsi, raw->rdx, raw->r10, raw->r8, raw->r9}, 6 * sizeof *args);
}

long registers_result(const struct registers *registers)
{
    return registers->raw.rax;
}

void registers_replace_call(struct registers *registers, long number, const uint64_t args[6])
{
    struct user_regs_struct *raw = &registers->raw;
    raw->orig_rax = number;
    raw->rdi = args[0];
    raw->rsi = args[1];
    raw->rdx = args[2];
    raw->r10 = args[3];
    raw->r8 = args[4];
    raw->r9 = args[5];
}

void registers_repeat_call(struct registers *registers, long number, const uint64_t args[6])
{
    registers_replace_call(registers, -1, args); /* so that the kernel restarts nothing on the way out */
    registers->raw.rax = number;
    registers->raw.rip -= SYSCALL_LENGTH;
}

void registers_answer(struct registers *registers, long result)
{
    registers->raw.rax = result;
    if (!is_restart(result))
        registers->raw.orig_rax = -1;
}

int plant_call(pid_t tid, struct registers *registers, long *saved_word)
{
    errno = 0;
    *saved_word = ptrace(PTRACE_PEEKTEXT, tid, registers->raw.rip, NULL);
    if (errno || ptrace(PTRACE_POKETEXT, tid, registers->raw.rip, (*saved_word & ~0xffffL) | SYSCALL_INSTRUCTION) < 0)
        return or_errno(-1);
    registers->raw.rip += SYSCALL_LENGTH;
    return 0;
}

int unplant_call(pid_t tid, struct registers *registers, long saved_word)
{
    registers->raw.rip -= SYSCALL_LENGTH;
    return or_errno(ptrace(PTRACE_POKETEXT, tid, registers->raw.rip, saved_word));
}
