#include "sysemu/view/whereabouts.h"

#include "sysemu/base/procfs.h"

enum { MEMO_COUNT = 64 };

/* Threads that work in the root of a mount, as most do in the workspace's. The view holds that directory open, so
 * nothing that is done outside can make this stale. Any other directory could be renamed. */
static _Thread_local struct memo {
    pid_t tid;
    uint64_t era;
    const struct mount *mount;
} memos[MEMO_COUNT];

const struct mount *whereabouts(const struct view *view, const struct caller *caller, int dirfd, struct text *path)
{
    struct memo *memo = dirfd == AT_FDCWD && caller->era ? &memos[caller->tid % MEMO_COUNT] : NULL;
    AUTO_TEXT struct text host = {0};

    if (memo && memo->tid == caller->tid && memo->era == caller->era) {
        text_set(path, memo->mount->path);
        return memo->mount;
    }
    if (view->aliased || read_link(AT_FDCWD, proc_fd_path(caller->tid, dirfd).string, &host) < 0 ||
        host.data[0] != '/' || ends_with(host.data, DELETED_MARK))
        return NULL;
    const struct mount *mount = view_translate(view, host.data, NULL, path);
    if (!mount || mount->type != S_IFDIR || mount_may_hide(view, mount, mount->host))
        return NULL;
    if (memo && equal(host.data, mount->host))
        *memo = (struct memo){caller->tid, caller->era, mount};
    return mount;
}
