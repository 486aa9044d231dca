#include "supervisor/recovery/git_objects.h"

#include "sysemu/base/path.h"

/* The git directory that has this among its objects, for the caller to free; or NULL. */
static char *repository_of(const char *path)
{
    for (const char *at = path; (at = strstr(at, "/objects/")); at++) {
        char *directory = copy_bytes(path, at - path);
        if (ends_with(directory, ".git") || strstr(directory, ".git/modules/"))
            return directory;
        free(directory);
    }
    return NULL;
}

/* Leaves in `found` a file that can name an object, was written since the run began, and is not undo's to put back. */
static bool find_later_name(const struct review *review, struct tree *workspace, const char *repository,
                            struct text *found)
{
    static const char *const places[] = {"HEAD", "packed-refs", "refs", "reftable", "worktrees"};
    AUTO_TEXT struct text paths = {0};

    FOR_EACH(place, places, ARRAY_LEN(places)) {
        text_format(&paths, "%s/%s", repository, *place);
        text_append(&paths, "", 1);
    }
    for (size_t at = 0; at < paths.length; at += strlen(paths.data + at) + 1) {
        text_set(found, paths.data + at);
        const struct ledger_entry *entry = ledger_find(&review->ledger, found->data, found->length);
        struct stat status;
        if (fstatat(tree_visit_parent(workspace, found->data), path_name(found->data), &status, AT_SYMLINK_NOFOLLOW) <
            0)
            continue;
        if (S_ISDIR(status.st_mode))
            tree_list(workspace, found->data, &paths);
        else if (!(entry && has_changed(entry)) &&
                 status.st_mtim.tv_sec * 1000000 + status.st_mtim.tv_nsec / 1000 >= review->run->started)
            return true;
    }
    return false;
}

bool git_objects_stay(struct git_objects *last, const struct review *review, struct tree *workspace, const char *path)
{
    AUTO_FREE char *repository = repository_of(path);
    AUTO_TEXT struct text name = {0};

    if (!repository || (last->repository && equal(last->repository, repository)))
        return repository && last->named;
    const struct ledger_entry *own = ledger_find(&review->ledger, repository, strlen(repository));
    bool stays = !own || S_ISDIR(own->before.head.mode);
    free(last->repository);
    *last =
        (struct git_objects){copy_string(repository), stays && find_later_name(review, workspace, repository, &name)};
    if (last->named)
        review_tell(name.data, "may name a commit of the run, so the objects that it gave git are kept");
    return last->named;
}
