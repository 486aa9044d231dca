/* A stopped thread's registers, as far as system calls go. Failures are negative errnos. */
#pragma once

#include <linux/audit.h>
#include <sys/user.h>

#include "sysemu/base/base.h"

#if defined(__x86_64__)
#define NATIVE_AUDIT_ARCH AUDIT_ARCH_X86_64
#else
#error "Picket runs on x86-64 only"
#endif

struct registers {
    struct user_regs_struct raw;
};

/* What a call is left with when a signal interrupts it. The kernel turns each into a restart or EINTR. */
enum { ERESTARTSYS = 512, ERESTARTNOINTR, ERESTARTNOHAND, ERESTART_RESTARTBLOCK = 516 };

static inline bool is_restart(long result)
{
    return result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK;
}

int registers_get(pid_t tid, struct registers *registers);
int registers_set(pid_t tid, const struct registers *registers);

/* Negative if the thread did not stop in a call. */
long registers_number(const struct registers *registers);
void registers_args(const struct registers *registers, uint64_t args[6]);
long registers_result(const struct registers *registers);

/* At a call's entry: makes it another call. */
void registers_replace_call(struct registers *registers, long number, const uint64_t args[6]);

/* After a call: goes back to its instruction, to make another. */
void registers_repeat_call(struct registers *registers, long number, const uint64_t args[6]);

/* Ends the call with this result. At its entry, that skips it. */
void registers_answer(struct registers *registers, long result);

/* A new image has made no call to go back to. This writes one at its first instruction, and moves `registers` to just
 * after it. The second function undoes both. */
int plant_call(pid_t tid, struct registers *registers, long *saved_word);
int unplant_call(pid_t tid, struct registers *registers, long saved_word);
