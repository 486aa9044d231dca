#include "sysemu/journal/moves.h"

#include "sysemu/base/path.h"
#include "sysemu/journal/save.h"
#include "sysemu/journal/tree.h"

static int save_below(struct journal *journal, const struct place *top, const char *below, int location)
{
    AUTO_FREE char *host = path_from(top->host.data, below);
    const char *path = save_covers(journal, host);
    return path ? save_path(journal, path, location, IS_MOVED) : 0;
}

/* What lies below a directory that moves. */
struct load {
    struct text paths, hidden;
};

static void load_free(struct load *load)
{
    text_free(&load->paths);
    text_free(&load->hidden);
}

static bool is_hidden(struct journal *journal, const struct place *top, const char *below, int location,
                      struct stat status)
{
    AUTO_FREE char *host = path_from(top->host.data, below);
    struct denial why;
    return shield_may_hide(journal->shield, host) &&
           shield_cover(journal->shield, host, location, &status, &why) != COVER_NONE;
}

/* Lists all that is below a place, and saves it. A directory is saved before the cursor can unlock it. */
static int save_tree(struct journal *journal, const struct place *top, struct load *load)
{
    AUTO_TREE struct tree tree = tree_at(top->fd, TO_LIST);
    struct text *paths = &load->paths;

    int result = top->exists && S_ISDIR(top->status.st_mode) ? tree_list(&tree, "", paths) : 0;
    for (size_t at = 0; result == 0 && at < paths->length; at += strlen(paths->data + at) + 1) {
        AUTO_FREE char *path = copy_string(paths->data + at);
        AUTO_CLOSE int location = tree_locate(&tree, path);
        struct stat status;
        if (location == -ENOENT)
            continue;
        if (location < 0 || fstat(location, &status) < 0)
            return location < 0 ? location : or_errno(-1);
        if (S_ISDIR(status.st_mode) && status.st_dev != top->status.st_dev)
            return -EXDEV; /* undo could not move a mount back */
        if (!S_ISDIR(status.st_mode) && is_hidden(journal, top, path, location, status))
            text_append(&load->hidden, path, strlen(path) + 1);
        result = save_below(journal, top, path, location);
        if (result == 0 && S_ISDIR(status.st_mode))
            result = tree_list(&tree, path, paths);
    }
    return result;
}

static int mark_below(struct journal *journal, const struct place *top, const char *below)
{
    AUTO_FREE char *host = path_from(top->host.data, below);
    return save_hidden_mark(journal, host);
}

/* Whatever is below `to` has been saved, so those of these paths that have no record are absent. */
static int save_arrivals(struct journal *journal, const struct place *from, const struct place *to,
                         const struct load *load)
{
    int result = 0;
    for (const char *path = NULL; result == 0 && (path = next_path(&load->paths, path));)
        result = save_below(journal, to, path, -1);
    for (const char *path = NULL; result == 0 && (path = next_path(&load->hidden, path));)
        if ((result = mark_below(journal, from, path)) == 0)
            result = mark_below(journal, to, path);
    return result;
}

static bool is_full_directory(const struct place *place)
{
    AUTO_TREE struct tree tree = tree_at(place->fd, 0);
    AUTO_TEXT struct text paths = {0};
    return place->exists && S_ISDIR(place->status.st_mode) && tree_list(&tree, "", &paths) == 0 && paths.length;
}

int moves_save(struct journal *journal, const struct place *from, const struct place *to, bool exchange)
{
    __attribute__((cleanup(load_free))) struct load leaving = {0}, returning = {0};

    if (!save_covers(journal, from->host.data) && !save_covers(journal, to->host.data))
        return 0;
    if (!exchange && is_full_directory(to)) /* the kernel will refuse */
        return 0;
    int result = save_place(journal, from, IS_MOVED);
    if (result == 0)
        result = save_place(journal, to, exchange ? IS_MOVED : IS_REMOVED);
    if (result == 0)
        result = save_tree(journal, from, &leaving);
    if (result == 0)
        result = save_tree(journal, to, &returning);
    if (result == 0)
        result = save_arrivals(journal, from, to, &leaving);
    return result < 0 || !exchange ? result : save_arrivals(journal, to, from, &returning);
}
