/* restrict HOST COMMAND...: runs COMMAND on an imitation of a more restricted host.
 *
 *   open          nothing is taken away
 *   container     no namespaces, pidfd_getfd or kcmp, as under Docker's default seccomp profile
 *   no-landlock   the same, without Landlock or openat2
 *   no-ptrace     the same as container, without ptrace */
#include <errno.h>
#include <sched.h>
#include <seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int deny(scmp_filter_ctx filter, int number, int error)
{
    return seccomp_rule_add(filter, SCMP_ACT_ERRNO(error), number, 0);
}

static int restrict_to(const char *host)
{
    static const int refused[] = {SYS_pidfd_getfd, SYS_kcmp, SYS_unshare, SYS_setns, SYS_mount, SYS_chroot};
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int failed = deny(filter, SYS_clone3, ENOSYS);

    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
        failed |= deny(filter, refused[i], EPERM);
    failed |= seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SYS_clone, 1,
                               SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER));
    if (strcmp(host, "no-landlock") == 0)
        failed |= deny(filter, SYS_landlock_create_ruleset, ENOSYS) | deny(filter, SYS_openat2, ENOSYS);
    else if (strcmp(host, "no-ptrace") == 0)
        failed |= deny(filter, SYS_ptrace, EPERM);
    else
        failed |= strcmp(host, "container") != 0;
    failed = failed || seccomp_load(filter);
    seccomp_release(filter);
    return failed;
}

int main(int argc, char **argv)
{
    if (argc < 3 || (strcmp(argv[1], "open") != 0 && restrict_to(argv[1]))) {
        fputs("usage: restrict open|container|no-landlock|no-ptrace COMMAND...\n", stderr);
        return 2;
    }
    execvp(argv[2], argv + 2);
    perror(argv[2]);
    return 2;
}
