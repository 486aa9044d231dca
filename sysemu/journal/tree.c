#include "sysemu/journal/tree.h"

#include "sysemu/base/path.h"

static void leave(struct tree *tree)
{
    struct level *level = &tree->levels[--tree->depth];
    if (level->mode)
        chmod(fd_path(level->fd).string, level->mode);
    close(level->fd);
}

void tree_close(struct tree *tree)
{
    while (tree->depth)
        leave(tree);
    free(tree->levels);
    text_free(&tree->path);
    *tree = tree_at(tree->root, tree->needs);
}

static void unlock(struct level *level, mode_t needs)
{
    struct stat status;

    if (!(needs & ~level->asked))
        return;
    level->asked |= needs;
    if (fstat(level->fd, &status) == 0 && ~status.st_mode & needs && status.st_uid == geteuid() &&
        chmod(fd_path(level->fd).string, status.st_mode | needs) == 0 && !level->mode)
        level->mode = status.st_mode;
}

static int descend(struct tree *tree, int fd, size_t end)
{
    if (fd < 0)
        return errno == ENOTDIR || errno == ELOOP ? -ENOENT : or_errno(fd);
    *APPEND(tree->levels, tree->depth) = (struct level){fd, end};
    return 0;
}

static bool leads_to(const struct tree *tree, const char *path, size_t length)
{
    size_t end = tree->levels[tree->depth - 1].end;
    return end <= length && (end == length || path[end] == '/') && memcmp(text_string(&tree->path), path, end) == 0;
}

static int enter(struct tree *tree, const char *path, size_t length, mode_t at_most)
{
    while (tree->depth > 1 && !leads_to(tree, path, length))
        leave(tree);
    text_resize(&tree->path, 0);
    text_append(&tree->path, path, length);

    int result = tree->depth ? 0 : descend(tree, fcntl(tree->root, F_DUPFD_CLOEXEC, 0), 0);
    while (result == 0) {
        struct level *top = &tree->levels[tree->depth - 1];
        const char *next = text_string(&tree->path) + top->end;
        size_t span = path_next(&next);
        unlock(top, tree->needs & (span ? S_IXUSR : at_most));
        if (!span)
            return top->fd;
        AUTO_FREE char *name = copy_bytes(next, span);
        result = descend(tree, openat(top->fd, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC),
                         next + span - tree->path.data);
    }
    return result;
}

size_t tree_parent_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash - path : 0;
}

int tree_visit(struct tree *tree, const char *path)
{
    return enter(tree, path, strlen(path), S_IRWXU);
}

int tree_visit_parent(struct tree *tree, const char *path)
{
    return enter(tree, path, tree_parent_length(path), S_IRWXU);
}

int tree_locate(struct tree *tree, const char *path)
{
    if (!*path) {
        tree_close(tree); /* so that the root shows its own mode */
        return or_errno(fcntl(tree->root, F_DUPFD_CLOEXEC, 0));
    }
    int parent = enter(tree, path, tree_parent_length(path), S_IXUSR);
    return parent < 0 ? parent : or_errno(openat(parent, path_name(path), O_PATH | O_NOFOLLOW | O_CLOEXEC));
}

int tree_version(struct tree *tree, const char *path, struct version *version)
{
    AUTO_CLOSE int location = tree_locate(tree, path);
    version_free(version);
    return location >= 0 ? version_of(location, version) : location == -ENOENT ? 0 : location;
}

int tree_list(struct tree *tree, const char *path, struct text *paths)
{
    int dir = tree_visit(tree, path);
    if (dir < 0)
        return dir;
    AUTO_DIR DIR *listing = open_listing(dir, ".");
    if (!listing)
        return or_errno(-1);
    for (const struct dirent *entry; errno = 0, (entry = readdir(listing));) {
        if (is_dots(entry->d_name))
            continue;
        text_add(paths, path);
        text_add(paths, *path ? "/" : "");
        text_append(paths, entry->d_name, strlen(entry->d_name) + 1);
    }
    return -errno;
}

int open_real_directory(const char *path)
{
    AUTO_CLOSE int root = or_errno(open("/", O_PATH | O_CLOEXEC));
    AUTO_TREE struct tree tree = tree_at(root, 0);
    int dir = root < 0 ? root : tree_visit(&tree, path + 1);
    return dir < 0 ? dir : or_errno(fcntl(dir, F_DUPFD_CLOEXEC, 0));
}
