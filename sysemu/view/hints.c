/* Through which mount a descriptor came: see struct hints. */
#include "sysemu/view/place.h"

const struct mount *hints_get(struct view *view, const struct hints *hints, int fd, ino_t inode)
{
    if (!hints || !view->aliased)
        return NULL;
    pthread_mutex_lock(&view->lock);
    const struct mount *mount = hints->cwd;
    if (fd != AT_FDCWD) {
        /* A duplicate has another number, so any descriptor for the same file is the next best guess. */
        mount = NULL;
        FOR_EACH(hint, hints->fds, HINT_COUNT)
            if (hint->inode == inode && (!mount || hint->fd == fd))
                mount = hint->mount;
    }
    pthread_mutex_unlock(&view->lock);
    return mount;
}

void hints_note(struct view *view, struct hints *hints, int fd, const struct place *place)
{
    if (!hints || !view->aliased)
        return;
    pthread_mutex_lock(&view->lock);
    if (fd == AT_FDCWD) {
        hints->cwd = place->mount;
    } else {
        hints->fds[fd % HINT_COUNT].fd = fd;
        hints->fds[fd % HINT_COUNT].inode = place->status.st_ino;
        hints->fds[fd % HINT_COUNT].mount = place->mount;
    }
    pthread_mutex_unlock(&view->lock);
}
