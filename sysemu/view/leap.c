#include "sysemu/view/leap.h"

#include <linux/openat2.h>
#include <sys/syscall.h>

#include "sysemu/base/path.h"

void leap_free(struct leap *leap)
{
    close_fd(&leap->fd);
    text_free(&leap->names);
}

/* No name is a link, so the letters of the path say where it leads. `at->host` follows them, and is then put back. */
static bool plan(const struct view *view, struct place *at, const char *path, bool whole, struct leap *leap)
{
    size_t home = at->host.length;
    bool arrived = false;

    leap->rest = path;
    for (size_t length; !arrived && (length = path_next(&path)); leap->rest = path += length) {
        const char *next = path + length;
        bool last = !path_next(&next), up = is_dot_dot(path, length);
        if (last && (!whole || up || is_dot(path, length)))
            break;
        if (up && leap->depth) {
            path_pop(&at->host);
            leap->depth--;
            leap->climbed = true;
        } else if (up || (!leap->depth && node_child(at->node, path, length))) {
            break;
        } else if (!is_dot(path, length)) {
            path_push(&at->host, path, length);
            if (mount_may_hide(view, at->mount, at->host.data))
                break;
            leap->depth++;
        }
        arrived = last;
    }
    text_resize(&at->host, home);
    return whole ? arrived : leap->depth > 0;
}

bool leap_try(const struct view *view, struct place *at, const char *path, bool whole, struct leap *leap)
{
    struct open_how how = {
        .flags = O_PATH | O_CLOEXEC | (whole ? O_NOFOLLOW : O_DIRECTORY),
        .resolve = RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV | RESOLVE_BENEATH,
    };

    *leap = (struct leap){.fd = -1};
    path_next(&path);
    if ((at->mount->kind != MOUNT_HOST && at->mount->kind != MOUNT_PRIVATE) || !plan(view, at, path, whole, leap))
        return false;
    text_append(&leap->names, path, leap->rest - path);
    leap->fd = or_errno(syscall(SYS_openat2, at->fd, leap->names.data, &how, sizeof how));
    return true;
}
