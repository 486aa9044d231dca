/* stress KIND COUNT: loads the supervisor. Exits with 0 if every call got its answer. */
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS_EACH = 4, SMALL_STACK = 128 << 10 };

static void check(int holds, const char *what)
{
    if (holds)
        return;
    perror(what);
    _exit(1);
}

static void await_success(pid_t child)
{
    int status = -1;
    check(waitpid(child, &status, 0) > 0 && status == 0, "a child");
}

static pthread_t start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK);
    check(pthread_create(&thread, &attributes, run, argument) == 0, "pthread_create");
    return thread;
}

/* One call of each way of serving: a notification, a borrowed descriptor, and calls run in the guest. */
static void make_calls(void)
{
    struct stat status;
    DIR *listing = opendir(".");
    check(listing && readdir(listing) && closedir(listing) == 0, "listing");
    check(stat("/usr", &status) == 0 && chdir(".") == 0 && close(open(".", O_PATH)) == 0, "calls");
}

static void spawn_true(void)
{
    pid_t child;
    check(posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){"true", NULL}, NULL) == 0, "posix_spawn");
    await_success(child);
}

static int arrived[2], released[2];

static void *meet_and_call(void *unused)
{
    char byte = 0;
    check(write(arrived[1], &byte, 1) == 1 && read(released[0], &byte, 1) == 0, "meeting");
    make_calls();
    return unused;
}

/* All the processes and their threads are alive before any goes on. */
static void crowd(long processes)
{
    char byte;
    check(pipe(arrived) == 0 && pipe(released) == 0, "pipe");
    for (long i = 0; i < processes; i++) {
        if (fork() != 0)
            continue;
        pthread_t threads[THREADS_EACH];
        close(released[1]);
        for (int k = 0; k < THREADS_EACH; k++)
            threads[k] = start_thread(meet_and_call, NULL);
        for (int k = 0; k < THREADS_EACH; k++)
            pthread_join(threads[k], NULL);
        _exit(0);
    }
    for (long i = 0; i < processes * THREADS_EACH; i++)
        check(read(arrived[0], &byte, 1) == 1, "read");
    close(released[1]);
    for (long i = 0; i < processes; i++)
        await_success(-1);
}

static void succession(long count)
{
    while (count--)
        spawn_true();
}

static void *call_forever(void *unused)
{
    for (;;)
        make_calls();
    return unused;
}

static void *open_fifo(void *unused)
{
    check(close(open("fifo", O_RDONLY)) == 0, "open");
    return unused;
}

/* Each victim is killed, or has one of its threads exec, at a different moment of the others' calls. */
static void killings(long count)
{
    mkfifo("fifo", 0600);
    for (long i = 0; i < count; i++) {
        pid_t victim = fork();
        if (victim == 0) {
            start_thread(call_forever, NULL);
            start_thread(open_fifo, NULL);
            make_calls();
            if (i % 2)
                execl("/bin/sleep", "sleep", "9", NULL);
            call_forever(NULL);
        }
        usleep(i * 37 % 3000);
        check(kill(victim, SIGKILL) == 0 && waitpid(victim, NULL, 0) == victim, "kill");
    }
}

static void get_on_with_work(void)
{
    for (int i = 0; i < 20; i++) {
        make_calls();
        spawn_true();
    }
}

static void blockade(long count)
{
    pthread_t *threads = calloc(count, sizeof *threads);
    mkfifo("fifo", 0600);
    for (long i = 0; i < count; i++)
        threads[i] = start_thread(open_fifo, NULL);
    get_on_with_work();
    check(open("fifo", O_WRONLY) >= 0, "open");
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

static void flood(long count)
{
    pid_t flooder = fork();
    if (flooder == 0) {
        while (count--)
            start_thread(call_forever, NULL);
        pause();
    }
    get_on_with_work();
    check(kill(flooder, SIGKILL) == 0 && waitpid(flooder, NULL, 0) == flooder, "kill");
}

static void servers(long count)
{
    for (long i = 0; i < count; i++) {
        struct sockaddr_un name = {AF_UNIX, "socket"};
        int local = socket(AF_UNIX, SOCK_STREAM, 0), remote = socket(AF_INET, SOCK_STREAM, 0);
        check(bind(local, (struct sockaddr *)&name, sizeof name) == 0 && unlink(name.sun_path) == 0, "bind");
        check(listen(remote, 1) == 0 && close(local) == 0 && close(remote) == 0, "listen");
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(long count);
    } kinds[] = {{"crowd", crowd},       {"succession", succession}, {"killings", killings},
                 {"blockade", blockade}, {"flood", flood},           {"servers", servers}};

    for (size_t i = 0; argc == 3 && i < sizeof kinds / sizeof *kinds; i++) {
        if (strcmp(kinds[i].name, argv[1]) == 0) {
            kinds[i].run(strtol(argv[2], NULL, 10));
            return 0;
        }
    }
    return 2;
}
