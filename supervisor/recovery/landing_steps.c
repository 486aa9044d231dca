/* Carrying a landing out. No file is changed in place, so nothing is written through a link of either kind. */
#include "supervisor/recovery/landing.h"

#include <stdio.h>

#include "supervisor/recovery/holdings.h"
#include "sysemu/base/path.h"

typedef int pass(struct landing *landing, const struct ledger_entry *entry, const struct step *step);

static int clear(struct landing *landing, const struct ledger_entry *entry, const struct step *step)
{
    const char *path = entry->before.path;

    if (!step->needed || !step->now || (step->then && S_ISDIR(step->now) == S_ISDIR(step->then)))
        return 0;
    int dir = tree_visit_parent(&landing->workspace, path);
    int result = dir < 0          ? dir
                 : landing->force ? remove_tree(dir, path_name(path))
                                  : or_errno(unlinkat(dir, path_name(path), S_ISDIR(step->now) ? AT_REMOVEDIR : 0));
    return result == -ENOENT ? 0 : result;
}

/* With --force, a directory that has gone since is made again, in place of whatever has its name. */
static int make_way(struct landing *landing, const char *path)
{
    int dir = tree_visit_parent(&landing->workspace, path);
    if (dir != -ENOENT || !landing->force)
        return dir;
    AUTO_FREE char *parent = copy_bytes(path, tree_parent_length(path));
    dir = make_way(landing, parent);
    if (dir < 0)
        return dir;
    unlinkat(dir, path_name(parent), 0);
    return mkdirat(dir, path_name(parent), 0755) < 0 ? or_errno(-1) : tree_visit(&landing->workspace, parent);
}

/* A partial undo leaves the journal in use, so it shares no file with the workspace that was not shared before. */
static bool relink(const struct landing *landing, const struct ledger_entry *entry, int dir, const char *name)
{
    const struct record_head *head = &entry->before.head;
    return !landing->applies && head->kind == SOURCE_LINK && (!landing->partial || head->links > 1) &&
           linkat(landing->review->ledger.dir, content_name(head->where).string, dir, name, 0) == 0;
}

static int put(struct landing *landing, const struct ledger_entry *entry, const struct step *step)
{
    AUTO_VERSION struct version goal = VERSION_INIT;
    const char *path = entry->before.path;

    if (!step->needed || !step->then || (S_ISDIR(step->now) && S_ISDIR(step->then)))
        return 0;
    int dir = make_way(landing, path);
    if (dir < 0 || S_ISDIR(step->then))
        return dir < 0 ? dir : or_errno(mkdirat(dir, path_name(path), 0700));

    /* The name is always the same, so that a repeat clears what an interruption has left. */
    AUTO_FREE char *spare = format_string(".picket-%s", landing->review->run->id);
    unlinkat(dir, spare, 0);
    int result = 0;
    if (!relink(landing, entry, dir, spare) && (result = landing_goal(landing, entry, &goal)) == 0)
        result = version_make(&goal, dir, spare);
    if (result == 0 && (result = or_errno(renameat(dir, spare, dir, path_name(path)))) < 0)
        unlinkat(dir, spare, 0);
    return result;
}

/* A directory that the run did not change itself gets its time back, and loses a mode that a cursor has left. */
static int touch_up(const struct landing *landing, const struct ledger_entry *entry, int location)
{
    const struct record_head *head = &entry->before.head;
    const struct timespec times[2] = {{0, UTIME_OMIT}, {head->seconds, head->nanoseconds}};
    struct stat status;

    if (fstat(location, &status) < 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
        return 0;
    if (!landing->applies)
        utimensat(AT_FDCWD, fd_path(location).string, times, 0);
    bool left_unlocked = landing->resumes && status.st_mode != head->mode && status.st_mode == (head->mode | S_IRWXU);
    return left_unlocked ? or_errno(chmod(fd_path(location).string, head->mode)) : 0;
}

static int finish_directory(struct landing *landing, const struct ledger_entry *entry, const struct step *step)
{
    AUTO_VERSION struct version goal = VERSION_INIT;
    bool dresses = step->needed && S_ISDIR(step->then);
    bool stayed = !step->needed && S_ISDIR(entry->before.head.mode) && !(landing->applies && has_changed(entry));

    if (!step->chosen || (!dresses && !stayed))
        return 0;
    AUTO_CLOSE int location = tree_locate(&landing->workspace, entry->before.path);
    if (!dresses)
        return location < 0 ? 0 : touch_up(landing, entry, location);
    int result = location < 0 ? location : landing_goal(landing, entry, &goal);
    return result < 0 ? result : version_dress_directory(&goal, location);
}

/* Returns how many more steps have failed. */
static size_t run_pass(struct landing *landing, pass *take, bool deepest_first)
{
    const struct ledger *ledger = &landing->review->ledger;
    size_t failures = 0;

    for (size_t n = 0; n < ledger->count; n++) {
        size_t i = deepest_first ? ledger->count - 1 - n : n;
        struct step *step = &landing->steps[i];
        int result = step->failed ? 0 : take(landing, &ledger->entries[i], step);
        if (result == 0)
            continue;
        review_tell(ledger->entries[i].before.path, strerror(-result));
        step->failed = true;
        failures++;
    }
    return failures;
}

int landing_carry_out(struct landing *landing, struct error *error)
{
    int dir = landing->review->ledger.dir;

    if (!landing->review->ledger.count)
        return 0;
    /* A full disk is no reason to refuse: without the mark, a repeat may only need --force. */
    if (!landing->resumes && mknodat(dir, LANDING_MARK, S_IFREG | 0600, 0) < 0 && errno != ENOSPC && errno != EDQUOT)
        return FAIL(error, "cannot write beside the journal: %s; nothing was changed", strerror(errno));
    tree_close(&landing->workspace);
    landing->workspace.needs = S_IRWXU;
    size_t failures = run_pass(landing, clear, true);
    failures += run_pass(landing, put, false);
    failures += run_pass(landing, finish_directory, true);
    tree_close(&landing->workspace);
    if (failures)
        return FAIL(error, "cannot change %s; once that is put right, the same command does the rest",
                    failures == 1 ? "that path" : "those paths");
    if (!landing->partial || !landing->resumes)
        unlinkat(dir, LANDING_MARK, 0);
    return 0;
}
