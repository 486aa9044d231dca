/* A guest's own seccomp filter, and SIGSYS. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>

#include "harness.h"

static volatile sig_atomic_t trapped_number, trapped_data;

static void on_sigsys(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    trapped_number = info->si_syscall;
    trapped_data = info->si_errno;
}

static void filter_call(int number, uint32_t verdict)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, verdict),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    SHOW(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    SHOW(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){sizeof steps / sizeof *steps, steps}));
}

CASE(own_filter_fails_an_emulated_call)
{
    filter_call(SYS_mkdirat, SECCOMP_RET_ERRNO | EDOM);
    SHOW(mkdirat(AT_FDCWD, "made", 0700));
    SHOW(access("made", F_OK));
    SHOW(symlinkat("target", AT_FDCWD, "link"));
}

CASE(own_filter_raises_sigsys_for_an_emulated_call)
{
    sigaction(SIGSYS, &(struct sigaction){.sa_sigaction = on_sigsys, .sa_flags = SA_SIGINFO}, NULL);
    filter_call(SYS_mkdirat, SECCOMP_RET_TRAP | 7);
    mkdirat(AT_FDCWD, "made", 0700);
    SHOW(trapped_number == SYS_mkdirat);
    SHOW(trapped_data);
    SHOW(access("made", F_OK));
}

CASE(own_filter_finds_no_tracer_for_a_native_call)
{
    filter_call(SYS_getppid, SECCOMP_RET_TRACE);
    SHOW(SYS(getppid, 0));
}

CASE(blocked_sigsys_stays_blocked)
{
    sigset_t mask;
    sigfillset(&mask);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    SHOW(access(".", F_OK));
    sigprocmask(SIG_BLOCK, NULL, &mask);
    SHOW(sigismember(&mask, SIGSYS));
}
