#include "sysemu/journal/sharing.h"

#include <stdio.h>

#include "sysemu/base/path.h"
#include "sysemu/journal/format.h"
#include "sysemu/journal/save.h"
#include "sysemu/journal/tree.h"
#include "sysemu/journal/turn.h"

enum sharing { SOLE, OWN, FOREIGN };

struct inode {
    enum sharing sharing;
    bool is_copy;  /* it took the place of a foreign file */
    uint64_t kept; /* the number of the journal's link to it, or 0 */
};

static struct inode *find_inode(const struct journal *journal, int location)
{
    struct file_id id;
    return journal->inodes.count && file_id(location, "", &id) == 0 ? map_get(&journal->inodes, &id, sizeof id) : NULL;
}

/* NULL if the file cannot be identified, or if its identity is to outlast it and a later file could get the same. */
static struct inode *add_inode(struct journal *journal, int location, bool outlasts)
{
    struct file_id id;
    if (file_id(location, "", &id) < 0 || (outlasts && !id.birth))
        return NULL;
    struct inode *inode = map_get(&journal->inodes, &id, sizeof id);
    if (!inode)
        map_put(&journal->inodes, &id, sizeof id, inode = allocate(sizeof *inode));
    return inode;
}

static bool is_foreign(const struct inode *inode, const struct stat *status, bool has_name)
{
    if (inode && inode->sharing != SOLE)
        return inode->sharing == FOREIGN;
    return !S_ISDIR(status->st_mode) && status->st_nlink > (nlink_t)has_name + (inode && inode->kept);
}

bool sharing_keep_link(struct journal *journal, int location, const struct stat *status, uint64_t *number)
{
    struct inode *inode = add_inode(journal, location, false);
    if (!inode || inode->sharing == OWN) /* a guest may have that open for writing */
        return false;
    if (!inode->kept) {
        struct content_name name = content_name(++journal->last_content);
        if (linkat(AT_FDCWD, fd_path(location).string, journal->dir, name.string, AT_SYMLINK_FOLLOW) < 0)
            return false;
        inode->sharing = is_foreign(inode, status, true) ? FOREIGN : SOLE;
        inode->kept = journal->last_content;
    }
    *number = inode->kept;
    return true;
}

void sharing_note_removal(struct journal *journal, const struct place *place)
{
    struct inode *inode = add_inode(journal, place->fd, true);
    if (inode && is_foreign(inode, &place->status, true))
        inode->sharing = FOREIGN;
}

void sharing_note_own(struct journal *journal, int location)
{
    struct inode *inode = add_inode(journal, location, false);
    if (inode)
        inode->sharing = OWN;
}

static int replace_with_copy(struct journal *journal, int location, int dir, const char *spare, const char *name)
{
    AUTO_VERSION struct version version = VERSION_INIT;
    struct pause pause;

    int result = version_of(location, &version);
    if (result < 0)
        return result;
    turn_pause(journal, &pause, &version.status);
    result = version_make(&version, dir, spare);
    turn_resume(journal, &pause);
    if (result == 0 && (result = or_errno(renameat(dir, spare, dir, name))) < 0)
        unlinkat(dir, spare, 0);
    return result;
}

/* The handler goes on with the descriptor that it has, so that is made to lead to the copy. */
static int redirect(const struct place *place, int copy)
{
    AUTO_CLOSE int fd = reopen(copy, fcntl(place->fd, F_GETFL) & O_PATH);
    int result = fd < 0 ? fd : or_errno(dup3(fd, place->fd, O_CLOEXEC));
    return result < 0 ? result : 0;
}

static int unshare_name(struct journal *journal, const struct place *place, int parent, const char *name)
{
    AUTO_TREE struct tree unlocked = tree_at(parent, S_IRWXU); /* a file in a read-only directory can be changed */
    struct spare_name spare;

    int result = save_place(journal, place, IS_REMOVED);
    if (result == 0)
        result = save_spare_name(journal, place, &spare);
    if (result < 0)
        return result;
    sharing_note_removal(journal, place);
    tree_visit(&unlocked, "");
    result = replace_with_copy(journal, place->fd, parent, spare.string, name);
    AUTO_CLOSE int copy = result < 0 ? result : or_errno(openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC));
    struct inode *inode = copy < 0 ? NULL : add_inode(journal, copy, false);
    if (inode)
        *inode = (struct inode){.is_copy = true};
    return copy < 0 ? copy : 0;
}

/* A descriptor from before the file was unshared stands for the copy. Once that name has gone, nothing can. */
static int unshare_place(struct journal *journal, const struct place *place, const struct stat *status)
{
    const char *name = path_name(place->host.data);
    AUTO_FREE char *directory = path_parent(place->host.data);
    AUTO_CLOSE int parent = open_real_directory(directory);
    struct stat named;

    bool is_there = fstatat(parent, name, &named, AT_SYMLINK_NOFOLLOW) == 0 && same_file(&named, status);
    int result = is_there ? unshare_name(journal, place, parent, name) : 0;
    if (result < 0)
        return result;
    AUTO_CLOSE int copy = openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    const struct inode *inode = copy < 0 ? NULL : find_inode(journal, copy);
    return inode && inode->is_copy && !inode->kept ? redirect(place, copy) : -ESTALE;
}

static int save_in_place(struct journal *journal, const struct place *place, struct inode *inode)
{
    if (inode && inode->kept) {
        struct content_name name = content_name(inode->kept);
        AUTO_FREE char *spare = format_string("spare-%s", name.string);
        int result = replace_with_copy(journal, place->fd, journal->dir, spare, name.string);
        if (result < 0)
            return result;
        inode->kept = 0;
    }
    return place->deleted ? 0 : save_place(journal, place, STAYS);
}

/* The kernel lets no change through to such a file, and its copy would be this user's to change. */
static bool is_out_of_reach(const struct place *place)
{
    return place->status.st_uid != geteuid() && access(fd_path(place->fd).string, W_OK) < 0 && errno == EACCES;
}

int sharing_before_change(struct journal *journal, const struct place *place)
{
    struct inode *inode = find_inode(journal, place->fd);
    struct stat status;

    if (fstat(place->fd, &status) < 0)
        return or_errno(-1);
    if (is_out_of_reach(place))
        return 0;
    /* A file that is a mount of its own was granted by name, and its directory was not. */
    if (is_foreign(inode, &status, !place->deleted) && !place_is_mount(place))
        return unshare_place(journal, place, &status);
    return save_in_place(journal, place, inode);
}

int sharing_before_link(struct journal *journal, const struct place *place)
{
    struct inode *inode = find_inode(journal, place->fd);
    struct stat status;

    if (fstat(place->fd, &status) < 0)
        return or_errno(-1);
    if (S_ISDIR(status.st_mode) || is_out_of_reach(place) || is_foreign(inode, &status, !place->deleted))
        return 0;
    int result = save_in_place(journal, place, inode);
    if (result == 0)
        sharing_note_own(journal, place->fd);
    return result;
}
