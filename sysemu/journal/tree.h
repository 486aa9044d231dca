/* A cursor in a tree that a guest has written. It follows no link, and takes paths of any length. Paths are relative
 * and clean, and the empty one is the root. Failures are negative errnos. */
#pragma once

#include "sysemu/journal/version.h"

struct tree {
    int root;
    /* A directory of the user's own that lacks these bits has them while the cursor is in it. One that is only passed
     * through gets no more than that takes, since a kill would leave it so and no record might tell. */
    mode_t needs;
    struct text path;
    struct level {
        int fd;
        size_t end;  /* of its name in the path */
        mode_t mode; /* to put back, or 0 */
        mode_t asked;
    } * levels;
    size_t depth;
};

#define AUTO_TREE __attribute__((cleanup(tree_close)))

enum { TO_LIST = S_IRUSR | S_IXUSR };

/* `root` stays the caller's. */
static inline struct tree tree_at(int root, mode_t needs)
{
    return (struct tree){root, needs};
}

void tree_close(struct tree *tree);

/* These give an O_PATH descriptor that lasts until the cursor's next use. Anything but a directory on the way is
 * ENOENT. */
int tree_visit(struct tree *tree, const char *path);
int tree_visit_parent(struct tree *tree, const char *path);

/* An O_PATH descriptor, for the caller to close. */
int tree_locate(struct tree *tree, const char *path);

/* An absent name is no error. */
int tree_version(struct tree *tree, const char *path, struct version *version);

/* Appends the path of each entry of a directory, with its NUL. */
int tree_list(struct tree *tree, const char *path, struct text *paths);

/* Of those, the one after `path`, or the first if that is NULL. NULL at the end. */
static inline const char *next_path(const struct text *paths, const char *path)
{
    path = path ? path + strlen(path) + 1 : text_string(paths);
    return path < text_string(paths) + paths->length ? path : NULL;
}

/* The length of the path of the directory that holds `path`. */
size_t tree_parent_length(const char *path);

/* An O_PATH descriptor for a directory, by an absolute path that has no link in it. */
int open_real_directory(const char *path);
