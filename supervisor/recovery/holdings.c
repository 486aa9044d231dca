#include "supervisor/recovery/holdings.h"

#include "supervisor/setup/store.h"
#include "sysemu/base/path.h"
#include "sysemu/journal/format.h"
#include "sysemu/journal/tree.h"

int holdings_lock(const struct user *user, int how)
{
    AUTO_FREE char *runs = path_from(user->state, "runs");
    AUTO_CLOSE int fd = open(runs, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* Some network file systems cannot lock a directory, and there the tools do without. */
    return fd >= 0 && (flock(fd, how) == 0 || errno != EWOULDBLOCK) ? take_fd(&fd) : -1;
}

/* Another user's store lies where anyone could have made it, and that user may have put links in it. */
static int open_runs(const struct user *user, uid_t uid)
{
    AUTO_FREE char *path = store_path_of(user, uid);
    bool own = uid == user->uid;
    struct stat status;

    AUTO_CLOSE int store = or_errno(open(path, O_PATH | O_DIRECTORY | O_CLOEXEC | (own ? 0 : O_NOFOLLOW)));
    if (store >= 0 && !own && (fstat(store, &status) < 0 || status.st_uid != uid))
        return -ENOENT;
    return store < 0 ? store
                     : or_errno(openat(store, "runs", O_PATH | O_DIRECTORY | O_CLOEXEC | (own ? 0 : O_NOFOLLOW)));
}

static int open_home(const struct user *user, uid_t uid, const char *id)
{
    AUTO_CLOSE int runs = open_runs(user, uid);
    return runs < 0 ? runs : or_errno(openat(runs, id, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

int holdings_open(const struct user *user, const struct recorded_run *run)
{
    return open_home(user, run->uid, run->id);
}

bool holdings_await_apply(const struct user *user, const struct recorded_run *run)
{
    AUTO_CLOSE int home = holdings_open(user, run);
    struct stat status;
    return home >= 0 && fstatat(home, SCRATCH_COPY, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           fstatat(home, JOURNAL_DIRECTORY "/" JOURNAL_FILE, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

bool holdings_await_repeat(const struct user *user, const struct recorded_run *run)
{
    AUTO_CLOSE int home = holdings_open(user, run);
    return home >= 0 && fstatat(home, JOURNAL_DIRECTORY "/" LANDING_MARK, &(struct stat){0}, AT_SYMLINK_NOFOLLOW) == 0;
}

static int64_t size_of(const struct user *user, uid_t uid, const char *id)
{
    AUTO_CLOSE int home = open_home(user, uid, id);
    AUTO_TREE struct tree tree = tree_at(home, 0);
    AUTO_TEXT struct text paths = {0};
    int64_t size = 0;

    tree_list(&tree, "", &paths);
    for (size_t at = 0; at < paths.length; at += strlen(paths.data + at) + 1) {
        AUTO_FREE char *path = copy_string(paths.data + at);
        struct stat status;
        if (fstatat(tree_visit_parent(&tree, path), path_name(path), &status, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        if (S_ISDIR(status.st_mode))
            tree_list(&tree, path, &paths);
        size += S_ISDIR(status.st_mode) || status.st_nlink == 1 ? status.st_blocks * S_BLKSIZE : 0;
    }
    return size;
}

int64_t holdings_size(const struct user *user, const struct recorded_run *run)
{
    return size_of(user, user->uid, run->id) + (run->uid == user->uid ? 0 : size_of(user, run->uid, run->id));
}

int holdings_remove_journal(int home)
{
    AUTO_CLOSE int dir = openat(home, JOURNAL_DIRECTORY, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (dir >= 0)
        unlinkat(dir, JOURNAL_FILE, 0);
    int result = remove_tree(home, JOURNAL_DIRECTORY);
    return result == -ENOENT ? 0 : result;
}

/* The log goes last, so that what cannot be deleted is still listed. A run that was named twice is gone already. */
static int remove_home(const struct user *user, uid_t uid, const struct recorded_run *run)
{
    AUTO_CLOSE int runs = open_runs(user, uid);
    AUTO_DIR DIR *listing = runs < 0 ? NULL : open_listing(runs, run->id);
    int result = listing ? holdings_remove_journal(dirfd(listing)) : runs < 0 ? runs : or_errno(-1);

    for (struct dirent *entry; listing && result == 0 && (entry = readdir(listing));)
        if (!is_dots(entry->d_name) && !equal(entry->d_name, path_name(run->log)))
            result = remove_tree(dirfd(listing), entry->d_name);
    if (result == 0)
        result = remove_tree(runs, run->id);
    return result == -ENOENT ? 0 : result;
}

int holdings_remove(const struct user *user, const struct recorded_run *run, struct error *error)
{
    int result = run->uid == user->uid ? 0 : remove_home(user, run->uid, run);
    if (result == 0)
        result = remove_home(user, user->uid, run);
    return result < 0 ? FAIL(error, "cannot delete the record of %s: %s", run->id, strerror(-result)) : 0;
}
