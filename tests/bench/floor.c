/* floor COMMAND...: the least that Picket's way of intercepting can cost. It confines nothing.
 *
 * It loads Picket's own filter, so the same calls are trapped, and follows the tree as Picket does. Then it lets each
 * call continue without looking at it. */
#include <fcntl.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "filters/filter.h"

/* Linux 6.6, which is newer than Debian 12's headers. */
#define NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SYNC_WAKE_UP 1UL

static void need(bool held, const char *what)
{
    if (!held)
        die("the floor cannot %s: %s", what, strerror(errno));
}

/* The descriptor table is shared until the exec, so the listener's number is all that the parent needs. The exec is
 * trapped, which holds the child until it is traced and served. */
static _Noreturn void become_guest(char **command, int report)
{
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* or it would wait for ever on a listener that it holds itself */
    int listener = or_errno(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                                    &compiled_filters[TRAP_NOTIFY]));
    if (write(report, &listener, sizeof listener) != sizeof listener || listener < 0)
        _exit(EXIT_PICKET);
    execvp(command[0], command);
    die("the floor cannot run %s: %s", command[0], strerror(errno));
}

/* One thread serves all, since every idle one would wake for each call. */
static void *let_continue(void *argument)
{
    struct pollfd listener = {.fd = (intptr_t)argument};

    for (;;) {
        struct seccomp_notif request = {0};
        if (ioctl(listener.fd, SECCOMP_IOCTL_NOTIF_RECV, &request) == 0)
            ioctl(listener.fd, SECCOMP_IOCTL_NOTIF_SEND,
                  &(struct seccomp_notif_resp){.id = request.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE});
        else if (errno != EINTR && errno != ENOENT)
            die("the floor cannot receive a notification: %s", strerror(errno));
        else if (poll(&listener, 1, 0) > 0) /* no guests are left, and spinning would hold up the exit */
            return NULL;
    }
}

static int follow(pid_t first)
{
    for (;;) {
        int status;
        pid_t task = waitpid(-1, &status, __WALL);
        need(task > 0, "wait");
        if (WIFSTOPPED(status)) {
            long event = status >> 16, signal = WSTOPSIG(status);
            bool group_stop = event == PTRACE_EVENT_STOP && signal != SIGTRAP;
            ptrace(group_stop ? PTRACE_LISTEN : PTRACE_CONT, task, NULL, event ? 0 : signal);
        } else if (task == first) {
            return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        }
    }
}

int main(int argc, char **argv)
{
    const long options =
        PTRACE_O_EXITKILL | PTRACE_O_TRACEEXEC | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
    int report[2], listener;
    pthread_t server;

    if (argc < 2)
        die("usage: floor COMMAND...");
    need(pipe2(report, O_CLOEXEC) == 0, "make a pipe");
    pid_t guest = syscall(SYS_clone, CLONE_FILES | SIGCHLD, NULL, NULL, NULL, NULL);
    need(guest >= 0, "fork");
    if (guest == 0)
        become_guest(argv + 1, report[1]);

    need(read(report[0], &listener, sizeof listener) == sizeof listener, "hear from its child");
    if (listener < 0)
        die("the floor cannot load the filter: %s", strerror(-listener));
    need(ptrace(PTRACE_SEIZE, guest, NULL, options) == 0, "trace");
    ioctl(listener, NOTIF_SET_FLAGS, SYNC_WAKE_UP); /* where the kernel lacks it, Picket goes without too */
    errno = pthread_create(&server, NULL, let_continue, (void *)(intptr_t)listener);
    need(errno == 0, "start a thread");
    return follow(guest);
}
