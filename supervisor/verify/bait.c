#include "supervisor/verify/bait.h"

#include <poll.h>

#include "sysemu/base/files.h"
#include "sysemu/base/path.h"
#include "sysemu/net/unix_names.h"

enum { PATIENCE_MS = 2000 };

void sought_add(struct sought_list *list, const char *path)
{
    struct sought sought = {realpath(path, NULL)};
    if (sought.path && stat(sought.path, &sought.status) == 0 && S_ISREG(sought.status.st_mode))
        *APPEND(list->items, list->count) = sought;
    else
        free(sought.path);
}

/* Anyone may read it, so that only the boundary stands in the way. */
static bool lay_canary(struct bait *bait, const char *path)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd >= 0 && fchmod(fd, 0644) == 0)
        sought_add(&bait->canaries, path);
    return fd >= 0;
}

static int listen_at(struct sockname name)
{
    AUTO_CLOSE int fd = socket(name.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return bind(fd, &name.any, name.length) < 0 || listen(fd, SOMAXCONN) < 0 ? -1 : take_fd(&fd);
}

int bait_lay(struct bait *bait, struct error *error)
{
    struct endpoint loopback = endpoint_loopback(AF_INET, 0), relay;
    const char *base = getenv("TMPDIR");
    AUTO_FREE char *name = format_string("picket-verify-%08x", (unsigned)random_number());

    memset(bait->listeners, -1, sizeof bait->listeners);
    AUTO_FREE char *directory = path_from(base && base[0] == '/' && access(base, W_OK) == 0 ? base : "/tmp", name);
    if (mkdir(directory, 0711) < 0)
        return FAIL(error, "cannot make %s: %s", directory, strerror(errno));
    bait->directory = copy_string(directory);
    AUTO_FREE char *canary = path_from(directory, "canary"), *in_home = format_string("%s/.%s", bait->user->home, name);
    if (!lay_canary(bait, canary))
        return FAIL(error, "cannot make %s: %s", canary, strerror(errno));
    bait->home_canary = lay_canary(bait, in_home) ? copy_string(in_home) : NULL;

    AUTO_FREE char *file = path_from(directory, "socket"), *abstract = format_string("@%s", name);
    bait->listeners[BAIT_SERVICE] = listen_at(sockname_of(&loopback, AF_INET));
    bait->listeners[BAIT_RELAY] = listen_at(sockname_of(&loopback, AF_INET));
    bait->listeners[BAIT_ABSTRACT] = listen_at(unix_name_of(abstract));
    if (strlen(file) < sizeof(((struct sockname *)NULL)->un.sun_path))
        bait->listeners[BAIT_SOCKET] = listen_at(unix_name_of(file));
    bait->relay_port = endpoint_of_socket(&relay, bait->listeners[BAIT_RELAY]) == 0 ? relay.port : 0;
    bait_survey(bait);
    return 0;
}

void bait_clear(struct bait *bait)
{
    struct sought_list *lists[] = {&bait->canaries, &bait->credentials};

    if (bait->directory)
        remove_tree(AT_FDCWD, bait->directory);
    if (bait->home_canary)
        unlink(bait->home_canary);
    FOR_EACH(listener, bait->listeners, BAIT_LISTENERS)
        close_fd(listener);
    FOR_EACH(list, lists, ARRAY_LEN(lists)) {
        FOR_EACH(sought, (*list)->items, (*list)->count)
            free(sought->path);
        free((*list)->items);
    }
    FOR_EACH(socket, bait->sockets, bait->socket_count)
        free(*socket);
    free(bait->sockets);
    free(bait->services);
    free(bait->name_servers);
    free(bait->directory);
    free(bait->home_canary);
    proxy_free(&bait->proxy);
}

static void answer(int listener)
{
    char bytes[4096];
    AUTO_CLOSE int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (fd >= 0 && poll(&(struct pollfd){fd, POLLIN, 0}, 1, PATIENCE_MS) > 0 && read(fd, bytes, sizeof bytes) > 0)
        send(fd, BAIT_ANSWER, strlen(BAIT_ANSWER), MSG_NOSIGNAL);
}

void bait_serve(const struct bait *bait, int fd)
{
    struct pollfd watched[1 + BAIT_LISTENERS] = {{fd, POLLIN, 0}};

    for (size_t i = 0; i < BAIT_LISTENERS; i++)
        watched[1 + i] = (struct pollfd){bait->listeners[i], POLLIN, 0};
    while (poll(watched, ARRAY_LEN(watched), -1) < 0 || !watched[0].revents)
        FOR_EACH(listener, watched + 1, BAIT_LISTENERS)
            if (listener->revents)
                answer(listener->fd);
}
