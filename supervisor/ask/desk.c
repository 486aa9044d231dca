#include "supervisor/ask/desk.h"

#include <poll.h>
#include <stdio.h>

#include "supervisor/trap/threads.h"
#include "sysemu/base/path.h"
#include "sysemu/net/unix_names.h"
#include "sysemu/net/wire.h"

enum { MOST_CALLERS = 32 };

/* Neither side may wait for good on another that has been stopped. */
static void limit_waits(int fd)
{
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){2, 0}, sizeof(struct timeval));
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){2, 0}, sizeof(struct timeval));
}

static struct sockname desk_address(int folder, const char *run)
{
    AUTO_FREE char *path = format_string("%s/%.64s", fd_path(folder).string, run);
    return unix_name(path);
}

/* A socket of another host's refuses too, where the state directory is shared. So each has its host in its name. */
static char *name_here(const char *run)
{
    char host[32] = "";
    gethostname(host, sizeof host - 1);
    return format_string("%s@%s", run, host);
}

int desk_call(int folder, const char *run)
{
    struct sockname name = desk_address(folder, run);
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    AUTO_FREE char *here = name_here("");

    limit_waits(fd);
    if (!ends_with(run, here))
        return -1;
    if (connect(fd, &name.any, name.length) == 0)
        return take_fd(&fd);
    if (errno == ECONNREFUSED)
        unlinkat(folder, run, 0);
    return -1;
}

int desk_open(struct desk *desk, const char *state, const char *run, struct error *error)
{
    AUTO_FREE char *path = path_from(state, DESKS_FOLDER), *early = format_string(".%s", run);

    make_directories(path, 0700);
    AUTO_DIR DIR *folder = open_listing(AT_FDCWD, path);
    for (struct dirent *entry; folder && (entry = readdir(folder));)
        close_fd(&(int){desk_call(dirfd(folder), entry->d_name)});

    /* Until it listens, it would be taken for a dead one. */
    AUTO_FREE char *known_as = name_here(run);
    struct sockname name = desk_address(folder ? dirfd(folder) : -1, early);
    desk->listener = folder ? socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0) : -1;
    if (desk->listener < 0 || bind(desk->listener, &name.any, name.length) < 0 ||
        fchmodat(dirfd(folder), early, 0600, 0) < 0 || listen(desk->listener, MOST_CALLERS) < 0 ||
        renameat(dirfd(folder), early, dirfd(folder), known_as) < 0)
        return FAIL(error, "--ask: cannot make a socket in %s: %s", path, strerror(errno));
    return 0;
}

/* The supervisor makes every connect of a guest's, so a guest's would come from this very process. */
static int admit(const struct desk *desk)
{
    struct ucred peer;
    AUTO_CLOSE int fd = accept4(desk->listener, NULL, NULL, SOCK_CLOEXEC);

    if (fd < 0 || getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0 || peer.pid == getpid())
        return -1;
    limit_waits(fd);
    return take_fd(&fd);
}

static void send_question(void *caller, const struct question *question)
{
    int *fd = caller;
    if (*fd >= 0 &&
        wire_send(*fd,
                  WIRE_LIST("held", decimal(question->id).string, question->deed == DEED_READ ? "read" : "connect",
                            question->subject, decimal(question->pid).string, question->exe,
                            decimal(question->until - now_ms()).string),
                  NULL, 0) == -EAGAIN)
        close_fd(fd);
}

static void serve(struct desk *desk, int *fd, int64_t *shown, struct packet *packet)
{
    const char **fields = packet->fields;
    bool known = true;

    if (wire_receive(*fd, packet, MSG_DONTWAIT) < 0) {
        close_fd(fd);
        return;
    }
    packet_close(packet);
    if (equal(fields[0], "show")) {
        *shown = packet_number(packet, 1);
        return;
    }
    if (equal(fields[0], "list")) {
        wire_send(*fd, WIRE_LIST("run", desk->name, desk->workspace), NULL, 0);
        questions_list(desk->questions, send_question, fd);
    } else {
        known = equal(fields[0], "answer") &&
                questions_answer(desk->questions, packet_number(packet, 1),
                                 equal(fields[2], "yes") ? ANSWER_YES : ANSWER_NO, equal(fields[3], "always"));
    }
    wire_send(*fd, WIRE_LIST(known ? "done" : "unknown"), NULL, 0);
}

static void *attend(void *argument)
{
    struct desk *desk = argument;
    AUTO_FREE struct packet *packet = allocate(sizeof *packet);
    struct pollfd watched[1 + MOST_CALLERS] = {{desk->listener}};
    int64_t shown[1 + MOST_CALLERS];
    size_t count = 1;

    while (!desk->stopping) {
        watched[0].events = count < ARRAY_LEN(watched) ? POLLIN : 0;
        if (poll(watched, count, -1) < 0)
            continue;
        for (size_t i = count; i-- > 1;) {
            if (watched[i].revents)
                serve(desk, &watched[i].fd, &shown[i], packet);
            if (watched[i].fd >= 0)
                continue;
            if (shown[i] >= 0)
                questions_answer(desk->questions, shown[i], ANSWER_NONE, false);
            watched[i] = watched[--count];
            shown[i] = shown[count];
        }
        int caller = watched[0].revents ? admit(desk) : -1;
        if (caller >= 0) {
            shown[count] = -1;
            watched[count++] = (struct pollfd){caller, POLLIN, 0};
        }
    }
    return NULL;
}

int desk_start(struct desk *desk, struct error *error)
{
    int result = desk->listener < 0 ? 0 : thread_start(&desk->thread, attend, desk);
    return result < 0 ? FAIL(error, "cannot start a thread: %s", strerror(-result)) : 0;
}

void desk_stop(struct desk *desk)
{
    desk->stopping = true;
    if (desk->listener >= 0)
        thread_interrupt_and_join(desk->thread);
    close_fd(&desk->listener);
}
