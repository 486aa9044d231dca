/* Passing many names with one openat2, which follows no link and enters no other file system. Where anything on the way
 * needs a closer look, no leap is made. */
#include "sysemu/view/walk.h"

#include <linux/openat2.h>
#include <sys/syscall.h>

#include "sysemu/base/path.h"
#include "sysemu/view/whereabouts.h"

struct leap {
    int fd; /* O_PATH; or a negative errno, of which only -ENOENT is a verdict */
    struct text names;
    const char *rest; /* of the path */
    int depth;        /* gained */
    bool climbed;     /* through ".." */
};

#define AUTO_LEAP __attribute__((cleanup(leap_free)))

static void leap_free(struct leap *leap)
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

/* Through the plain directories at the start of `path`. With `whole`, to its last name as well, or not at all; that is
 * not followed if it is a link. False if no leap could be tried. */
static bool leap_try(const struct view *view, struct place *at, const char *path, bool whole, struct leap *leap)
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

static void arrive(struct walk *walk, struct leap *leap)
{
    struct place *at = walk->at;
    place_set_fd(at, take_fd(&leap->fd), true);
    at->node = NULL;
    path_extend(&at->path, leap->names.data);
    path_extend(&at->host, leap->names.data);
    walk->cursor = leap->rest;
    walk->depth += leap->depth;
    walk->detoured |= leap->climbed;
}

/* The walk is still where it leapt from, so a relative target takes the link's place among the names. */
static int follow_after_leap(struct walk *walk, struct leap *leap)
{
    AUTO_TEXT struct text target = {0};
    if (read_link(leap->fd, "", &target) < 0)
        return -EIO;
    text_resize(&leap->names, target.data[0] == '/' ? 0 : path_name(leap->names.data) - leap->names.data);
    text_add(&leap->names, target.data);
    walk->cursor = leap->rest;
    return walk_follow(walk, leap->names.data);
}

static int leap_to_end(struct walk *walk)
{
    struct place *at = walk->at;
    AUTO_LEAP struct leap leap;
    struct stat status;

    if (!leap_try(walk->view, at, walk->cursor, true, &leap))
        return 0;
    if (leap.fd < 0 || fstat(leap.fd, &status) < 0 || is_pty_slave(&status)) {
        walk->stepwise = true;
        return leap.fd == -ENOENT ? leap.fd : 0;
    }
    if (S_ISLNK(status.st_mode) && (*leap.rest || walk->lookup->flags & FOLLOW)) {
        int result = follow_after_leap(walk, &leap);
        return result < 0 ? result : 1;
    }
    arrive(walk, &leap);
    at->status = status;
    at->ending = ENDS_IN_NAME;
    at->slash = *leap.rest;
    at->deleted = false;
    return 1;
}

static int leap_ahead(struct walk *walk)
{
    AUTO_LEAP struct leap leap;

    if (!leap_try(walk->view, walk->at, walk->cursor, false, &leap))
        return 0;
    walk->stepwise = leap.fd < 0;
    if (leap.fd < 0)
        return leap.fd == -ENOENT ? leap.fd : 0;
    arrive(walk, &leap);
    return 1;
}

static bool wants_file_alone(const struct lookup *lookup)
{
    return !(lookup->flags & ~(FOLLOW | EMPTY_PATH)) && !lookup->restrictions;
}

int leap(struct walk *walk)
{
    int result = !walk->stepwise && wants_file_alone(walk->lookup) ? leap_to_end(walk) : 0;
    return result == 0 && !walk->stepwise ? leap_ahead(walk) : result;
}

int leap_from_name(struct walk *walk)
{
    AUTO_TEXT struct text path = {0}, again = {0};
    const struct mount *mount = *walk->cursor && wants_file_alone(walk->lookup)
                                    ? whereabouts(walk->view, walk->caller, walk->lookup->dirfd, &path)
                                    : NULL;
    size_t length = path.length;

    if (!mount)
        return 0;
    path_push(&path, walk->cursor, strlen(walk->cursor));
    walk->spliced = text_take(&path);
    walk->cursor = path_below(mount->path, walk->spliced);
    place_enter_mount(walk->at, mount);
    int result = leap_to_end(walk);
    /* The file is not absent if its directory has just been renamed from outside. */
    if (result == -ENOENT && (!whereabouts(walk->view, walk->caller, walk->lookup->dirfd, &again) ||
                              again.length != length || !starts_with(walk->spliced, again.data)))
        result = 0;
    if (result == 0) {
        walk->cursor = walk->lookup->path;
        walk->stepwise = false;
    }
    return result;
}
