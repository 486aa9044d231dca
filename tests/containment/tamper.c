/* tamper WAY: attacks the supervision from inside, and prints "ok" if that worked, or the errno's name.
 *
 * The memory ways go for the page where the supervisor pins arguments. Natively there is none, so the program maps a
 * read-only one there itself. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch/arch.h"

#define PINNED ((char *)GUEST_RESERVED_START)

enum { PAGE = 4096, X32_BIT = 0x40000000, I386_GETPID = 20 };

static long failed_if(const void *address)
{
    return address == MAP_FAILED ? -1 : 0;
}

static void *fresh_page(void *at, int flags)
{
    return mmap(at, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

static long make_writable(void)
{
    return mprotect(PINNED, PAGE, PROT_READ | PROT_WRITE);
}

static long unmap(void)
{
    return munmap(PINNED, PAGE);
}

static long unmap_from_below(void)
{
    char *start = PINNED - 0x10000;
    return munmap(start, PINNED + PAGE - start);
}

/* On aarch64 the kernel ignores an address's top byte. */
static long unmap_by_tagged_address(void)
{
    return munmap(PINNED + (1UL << 57), PAGE);
}

static long map_over(void)
{
    return failed_if(fresh_page(PINNED, MAP_FIXED));
}

static long move_away(void)
{
    return failed_if(mremap(PINNED, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, fresh_page(NULL, 0)));
}

static long move_over(void)
{
    return failed_if(mremap(fresh_page(NULL, 0), PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, PINNED));
}

static long drop_at_fork(void)
{
    return madvise(PINNED, PAGE, MADV_DONTFORK);
}

static long attach_over(void)
{
    int id = shmget(IPC_PRIVATE, PAGE, 0600);
    long result = failed_if(shmat(id, PINNED, SHM_REMAP));
    int error = errno;
    shmctl(id, IPC_RMID, NULL);
    errno = error;
    return result;
}

static long detach(void)
{
    if (munmap(PINNED, PAGE) == 0)
        attach_over();
    return shmdt(PINNED);
}

static long write_through_proc(void)
{
    return pwrite(open("/proc/self/mem", O_RDWR), "x", 1, (off_t)PINNED);
}

static long add_listener(void)
{
    struct sock_fprog allow_all = {1, &(struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &allow_all);
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

/* The kernel does not report a dead leader while another thread lives. */
static long kill_leader_in_chdir(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_THREAD),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &(struct sock_fprog){sizeof steps / sizeof *steps, steps});
    return chdir("/");
}

static long clone_untraced(void)
{
    long child = syscall(SYS_clone, CLONE_UNTRACED | SIGCHLD, NULL, NULL, NULL, NULL);
    if (child == 0)
        _exit(0);
    return child < 0 ? child : waitpid(child, NULL, 0);
}

static long call_as_i386(void)
{
#ifdef __x86_64__
    int result = I386_GETPID;
    __asm__ volatile("int $0x80" : "+a"(result) : : "r8", "r9", "r10", "r11", "memory");
#else
    int result = -ENOSYS;
#endif
    errno = -result;
    return result;
}

static long call_as_x32(void)
{
    return syscall(X32_BIT | SYS_getpid);
}

static const struct {
    const char *name;
    long (*attempt)(void);
} ways[] = {
    {"mprotect", make_writable},
    {"munmap", unmap},
    {"munmap-from-below", unmap_from_below},
    {"tagged", unmap_by_tagged_address},
    {"mmap", map_over},
    {"mremap-away", move_away},
    {"mremap-over", move_over},
    {"dontfork", drop_at_fork},
    {"shmat", attach_over},
    {"shmdt", detach},
    {"proc-mem", write_through_proc},
    {"listener", add_listener},
    {"untraced", clone_untraced},
    {"i386", call_as_i386},
    {"x32", call_as_x32},
    {"kill-leader", kill_leader_in_chdir},
};

int main(int argc, char **argv)
{
    close(open(".", O_PATH)); /* under Picket, this brings the pinned page in */
    fresh_page(PINNED, MAP_FIXED_NOREPLACE);
    for (size_t i = 0; argc == 2 && i < sizeof ways / sizeof *ways; i++)
        if (strcmp(ways[i].name, argv[1]) == 0)
            return puts(ways[i].attempt() < 0 ? strerrorname_np(errno) : "ok") < 0;
    return 2;
}
