/* What is hidden or guarded inside the trees that the view shows.
 *
 * The shield judges host paths, so its answer is the same through every mount of a tree. A verdict on a name holds
 * only while no directory above it moves: see the sandbox's names lock. */
#pragma once

#include <pthread.h>
#include <sys/stat.h>

#include "sysemu/base/file_set.h"
#include "sysemu/policy/shield_patterns.h"

/* A rule on one exact host path. Whatever its kind, no directory above it can be moved or replaced by a link. */
enum fence_kind {
    FENCE_HIDDEN,       /* it and all below are absent */
    FENCE_GUARDED,      /* it and all below are read-only and uncreatable */
    FENCE_PINNED,       /* it stays where it is */
    FENCE_GIT_DIR,      /* pinned, and judged inside as a git directory */
    FENCE_GIT_CONFIG,   /* guarded, but a new version with inert changes may replace it */
    FENCE_GIT_WORKTREE, /* the records of a worktree that is out of view, which git would prune as lost */
};

struct fence {
    char *path;
    enum fence_kind kind;
    struct denial why; /* with a flag, --unguard can lift it */
};

struct shield {
    char *workspace;
    char *origin;          /* if that is a scratch copy, what it is a copy of, and where the guest sees it; else NULL */
    char *outside_git_dir; /* or NULL */
    bool fold;             /* the workspace's file system ignores case */
    struct patterns hide, guard, unhide, unguard;
    struct fence *fences;
    size_t fence_count;
    size_t *hiding, hiding_count; /* the numbers of the FENCE_HIDDEN ones, which every look-up meets */
    struct file_set own;          /* what the run made itself, where that exempts it from a default */
    pthread_mutex_t indexes_lock;
    struct map indexes; /* see tracked.c */
};

int shield_init(struct shield *shield, const struct policy *policy, const char *workspace, struct error *error);
void shield_free(struct shield *shield);

/* Fences what absolute `path` leads to, and guards each link on the way. */
void shield_fence(struct shield *shield, const char *path, enum fence_kind kind, struct denial why);

/* Makes every rule on the workspace one on its copy, and hides the workspace itself. */
void shield_relocate(struct shield *shield, const char *copy);

/* If the workspace has been relocated and a host path lies in its origin, replaces that with the path in the copy. */
void shield_follow(const struct shield *shield, char **host);

/* The part of a host path below a fence, or NULL. A copy lies among Picket's own files, but not behind their fence. */
const char *shield_below_fence(const struct shield *shield, const struct fence *fence, const char *host);

/* The FENCE_HIDDEN that a host path lies in, or NULL. */
const struct fence *shield_hiding_fence(const struct shield *shield, const char *host);

/* Whether any rule can apply at or below a host path. */
bool shield_reaches(const struct shield *shield, const char *host);

enum cover {
    COVER_NONE,
    COVER_HIDDEN, /* absent */
    COVER_SEALED, /* hidden but tracked by git: listed, and neither readable nor changeable */
};

/* By name alone. False means that shield_cover() need not be asked. */
bool shield_may_hide(const struct shield *shield, const char *host);

/* Judges the file behind `fd`. For a sealed one, `status` becomes what git's index recorded. */
enum cover shield_cover(struct shield *shield, const char *host, int fd, struct stat *status, struct denial *why);

enum change {
    CHANGE_MODIFY, /* content or metadata, or a new hard link to it */
    CHANGE_CREATE, /* anew, or over what is there */
    CHANGE_REMOVE,
    CHANGE_MOVE_IN, /* as CHANGE_CREATE, and a directory brings its content */
    CHANGE_MOVE_OUT,
};

/* Returns 0, or the negative errno to refuse with. `type` is the S_IFMT of the file that comes or goes. */
int shield_check(struct shield *shield, const char *host, enum change change, mode_t type, struct denial *why);

/* The same for what lies below directory `fd`, were it moved. */
int shield_check_move(struct shield *shield, int fd, const char *from, const char *to, struct denial *why);

/* Call once `name` in `dir` (or `dir` itself, for an empty name) has been made, or allowed to change. */
void shield_adopt(struct shield *shield, const char *host, int dir, const char *name);

/* For the shield's own files: the first pattern that covers a host path and is not lifted, or NULL. */
const struct pattern *shield_hiding(const struct shield *shield, const char *host, bool directory);
const struct pattern *shield_guarding(const struct shield *shield, const char *host, bool directory);

/* Whether the user has lifted git's guards from a path. The built-in lift is for the built-in patterns alone. */
bool shield_lifts_guard(const struct shield *shield, const char *host, bool directory);
