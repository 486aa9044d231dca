#include "sysemu/policy/shield.h"

#include <strings.h>

#include "sysemu/base/files.h"
#include "sysemu/base/path.h"
#include "sysemu/policy/git_guard.h"
#include "sysemu/policy/tracked.h"

enum { MAX_MOVED_DEPTH = 128 };

/* A host path as the patterns see it, or NULL for the workspace itself and all outside it. */
static const char *relative(const struct shield *shield, const char *host)
{
    const char *inside = path_below_folded(shield->workspace, host, shield->fold);
    return inside && *inside ? inside : NULL;
}

static bool user_lifts(const struct patterns *lifts, const char *path, bool directory)
{
    for (const struct pattern *pattern = NULL; (pattern = patterns_next_match(lifts, path, pattern));)
        if (!pattern->builtin && glob_covers(&pattern->glob, path, directory))
            return true;
    return false;
}

static bool default_lifts(const struct patterns *lifts, const char *path, bool directory)
{
    for (const struct pattern *pattern = NULL; (pattern = patterns_next_match(lifts, path, pattern));)
        if (pattern->builtin && glob_matches(&pattern->glob, path, directory))
            return true;
    return false;
}

bool shield_lifts_guard(const struct shield *shield, const char *host, bool directory)
{
    const char *path = relative(shield, host);
    return path && user_lifts(&shield->unguard, path, directory);
}

/* The built-in lift exempts what starts below it, but not a guarded tree that it lies in. */
static bool is_lifted(const struct shield *shield, const struct pattern *guard, const char *path, bool directory)
{
    if (!guard->builtin || user_lifts(&shield->unguard, path, directory))
        return guard->builtin;
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        AUTO_FREE char *above = copy_bytes(path, slash - path);
        if (default_lifts(&shield->unguard, above, true))
            return !glob_covers(&guard->glob, above, true);
    }
    return false;
}

/* The defaults hide files only: a directory named .env is usually a Python environment. */
const struct pattern *shield_hiding(const struct shield *shield, const char *host, bool directory)
{
    const struct pattern *by_default = NULL;
    const char *path = relative(shield, host);

    for (const struct pattern *pattern = NULL; (pattern = patterns_next_match(&shield->hide, path, pattern));) {
        if (!pattern->builtin && glob_covers(&pattern->glob, path, directory))
            return pattern;
        if (pattern->builtin && !directory && glob_matches(&pattern->glob, path, false))
            by_default = pattern;
    }
    bool lifted =
        by_default && (default_lifts(&shield->unhide, path, false) || user_lifts(&shield->unhide, path, false));
    return lifted ? NULL : by_default;
}

const struct pattern *shield_guarding(const struct shield *shield, const char *host, bool directory)
{
    const char *path = relative(shield, host);
    for (const struct pattern *pattern = NULL; (pattern = patterns_next_match(&shield->guard, path, pattern));)
        if (glob_covers(&pattern->glob, path, directory) && !is_lifted(shield, pattern, path, directory))
            return pattern;
    return NULL;
}

/* The guard whose matches a link at this path would redirect. */
static const struct pattern *redirected_guard(const struct shield *shield, const char *host)
{
    const char *path = relative(shield, host);
    for (const struct pattern *pattern = NULL; (pattern = patterns_next_begun(&shield->guard, path, pattern));)
        if (glob_passes_through(&pattern->glob, path) && !is_lifted(shield, pattern, path, true))
            return pattern;
    return NULL;
}

const char *shield_below_fence(const struct shield *shield, const struct fence *fence, const char *host)
{
    const char *below = path_below_folded(fence->path, host, shield->fold);
    bool around_copy =
        below && shield->origin && path_below(shield->workspace, host) && !path_below(shield->workspace, fence->path);
    return around_copy ? NULL : below;
}

const struct fence *shield_hiding_fence(const struct shield *shield, const char *host)
{
    FOR_EACH(number, shield->hiding, shield->hiding_count)
        if (shield_below_fence(shield, &shield->fences[*number], host))
            return &shield->fences[*number];
    return NULL;
}

bool shield_reaches(const struct shield *shield, const char *host)
{
    FOR_EACH(fence, shield->fences, shield->fence_count)
        if (path_below(fence->path, host) || path_below(host, fence->path))
            return true;
    return path_below(shield->workspace, host) || path_below(host, shield->workspace);
}

bool shield_may_hide(const struct shield *shield, const char *host)
{
    bool has_candidate = patterns_next_match(&shield->hide, relative(shield, host), NULL);
    return (has_candidate && (shield_hiding(shield, host, false) || shield_hiding(shield, host, true))) ||
           shield_hiding_fence(shield, host);
}

enum cover shield_cover(struct shield *shield, const char *host, int fd, struct stat *status, struct denial *why)
{
    bool directory = S_ISDIR(status->st_mode);
    const struct fence *fence = shield_hiding_fence(shield, host);
    const struct pattern *pattern = fence ? NULL : shield_hiding(shield, host, directory);
    struct git_index_entry entry;

    if (!fence && (!pattern || (pattern->builtin && file_set_has(&shield->own, fd, ""))))
        return COVER_NONE;
    bool tracked = pattern && tracked_find(shield, host, &entry) && S_ISDIR(entry.status.st_mode) == directory;
    if (tracked && directory)
        return COVER_NONE; /* it only leads to sealed files: the pattern still covers all else in it */
    if (tracked && pattern->builtin && git_index_matches(&entry, fd, status))
        return COVER_NONE;

    *why = fence ? fence->why : pattern->why;
    if (!tracked)
        return COVER_HIDDEN;
    /* To git the file then looks untouched, so `git add -A` passes it by. The real size stays secret, too. */
    status->st_ino = entry.status.st_ino;
    status->st_size = entry.status.st_size;
    status->st_blocks = (entry.status.st_size + 511) / 512;
    status->st_mtim = status->st_atim = entry.status.st_mtim;
    status->st_ctim = entry.status.st_ctim;
    return COVER_SEALED;
}

static bool fence_forbids(const struct shield *shield, const struct fence *fence, const char *host, enum change change,
                          mode_t type)
{
    const char *below = shield_below_fence(shield, fence, host);
    if (!below) {
        bool redirects =
            change == CHANGE_MOVE_IN || change == CHANGE_MOVE_OUT || (change == CHANGE_CREATE && !S_ISDIR(type));
        return redirects && path_below_folded(host, fence->path, shield->fold);
    }
    switch (fence->kind) {
    case FENCE_PINNED:
    case FENCE_GIT_DIR:
        return !*below && change != CHANGE_MODIFY && (change != CHANGE_CREATE || !S_ISDIR(type));
    case FENCE_GIT_WORKTREE: /* git gc expires every worktree's reflog */
        return !path_below("logs", below) && !ends_with(below, ".lock");
    default:
        return true;
    }
}

static int refuse(struct denial *why, struct denial reason, int error)
{
    *why = reason;
    return -error;
}

int shield_check(struct shield *shield, const char *host, enum change change, mode_t type, struct denial *why)
{
    bool directory = S_ISDIR(type), arrives = change == CHANGE_CREATE || change == CHANGE_MOVE_IN;

    const struct pattern *pattern = shield_hiding(shield, host, directory);
    if (pattern && !pattern->builtin)
        return refuse(why, pattern->why, EACCES);
    FOR_EACH(fence, shield->fences, shield->fence_count)
        if (fence_forbids(shield, fence, host, change, type) &&
            !(fence->why.flag && shield_lifts_guard(shield, host, directory)))
            return refuse(why, fence->why, fence->kind == FENCE_HIDDEN ? EACCES : EROFS);
    pattern = shield_guarding(shield, host, directory);
    if (!pattern && arrives && S_ISLNK(type))
        pattern = redirected_guard(shield, host);
    if (pattern)
        return refuse(why, pattern->why, EROFS);
    if (git_guard_forbids(shield, host, change, type) && !shield_lifts_guard(shield, host, directory))
        return refuse(why, git_guard_denial, EROFS);
    return 0;
}

static int check_moved_entry(const struct shield *shield, const char *from, const char *to, mode_t type,
                             struct denial *why)
{
    const struct pattern *was = shield_hiding(shield, from, S_ISDIR(type)),
                         *is = shield_hiding(shield, to, S_ISDIR(type));
    if (!was != !is || (was && was->builtin != is->builtin))
        return refuse(why, was ? was->why : is->why, EACCES);

    was = shield_guarding(shield, from, S_ISDIR(type));
    is = shield_guarding(shield, to, S_ISDIR(type));
    if (!was && !is && S_ISLNK(type) && !redirected_guard(shield, from))
        is = redirected_guard(shield, to);
    return !was == !is ? 0 : refuse(why, was ? was->why : is->why, EROFS);
}

static int check_moved_tree(const struct shield *shield, int dir, const char *name, struct text *from, struct text *to,
                            int depth, struct denial *why)
{
    const char *old = relative(shield, from->data), *new = relative(shield, to->data);
    if (!old && !new)
        return 0;
    if (old && new &&patterns_agree_below(&shield->hide, old, new) && patterns_agree_below(&shield->unhide, old, new) &&
        patterns_agree_below(&shield->guard, old, new) && patterns_agree_below(&shield->unguard, old, new))
        return 0;

    AUTO_DIR DIR *listing = depth < MAX_MOVED_DEPTH ? open_listing(dir, name) : NULL;
    if (!listing)
        return refuse(why, (struct denial){"the directory cannot be searched for hidden or guarded files", NULL},
                      EACCES);
    for (struct dirent *entry; (entry = readdir(listing));) {
        struct stat status = {.st_mode = DTTOIF(entry->d_type)};
        if (is_dots(entry->d_name))
            continue;
        if (entry->d_type == DT_UNKNOWN && fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            return -EACCES;
        path_push(from, entry->d_name, strlen(entry->d_name));
        path_push(to, entry->d_name, strlen(entry->d_name));
        int result = check_moved_entry(shield, from->data, to->data, status.st_mode, why);
        if (result == 0 && S_ISDIR(status.st_mode))
            result = check_moved_tree(shield, dirfd(listing), entry->d_name, from, to, depth + 1, why);
        if (result < 0)
            return result;
        path_pop(from);
        path_pop(to);
    }
    return 0;
}

/* Nearly always every pattern treats both places alike, and the tree is not read at all. */
int shield_check_move(struct shield *shield, int fd, const char *from, const char *to, struct denial *why)
{
    AUTO_TEXT struct text old = {0}, new = {0};
    text_set(&old, from);
    text_set(&new, to);
    return check_moved_tree(shield, fd, ".", &old, &new, 0, why);
}

void shield_adopt(struct shield *shield, const char *host, int dir, const char *name)
{
    if (shield_hiding(shield, host, false))
        file_set_add(&shield->own, dir, name);
}
