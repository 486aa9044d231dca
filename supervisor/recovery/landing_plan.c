/* Deciding what a landing has to do, and whether it may. */
#include "supervisor/recovery/landing.h"

#include "supervisor/recovery/holdings.h"
#include "supervisor/recovery/seal.h"

struct landing landing_of(const struct review *review, bool force)
{
    return (struct landing){review,
                            review->copy >= 0,
                            force,
                            .resumes = faccessat(review->ledger.dir, LANDING_MARK, F_OK, 0) == 0,
                            .workspace = tree_at(review->workspace, TO_LIST),
                            .copy = tree_at(review->copy, TO_LIST),
                            .steps = allocate(review->ledger.count * sizeof(struct step))};
}

void landing_free(struct landing *landing)
{
    tree_close(&landing->workspace);
    tree_close(&landing->copy);
    free(landing->steps);
    free(landing->objects.repository);
}

int landing_goal(struct landing *landing, const struct ledger_entry *entry, struct version *goal)
{
    return landing->applies ? tree_version(&landing->copy, entry->before.path, goal)
                            : ledger_original(&landing->review->ledger, entry, goal);
}

static bool is_within(const char *directory, const char *path)
{
    size_t length = strlen(directory);
    return !length || (strncmp(directory, path, length) == 0 && (!path[length] || path[length] == '/'));
}

bool landing_choose(struct landing *landing, const char *path)
{
    const struct ledger *ledger = &landing->review->ledger;
    bool found = false;

    landing->partial = true;
    FOR_EACH(entry, ledger->entries, ledger->count) {
        bool within = is_within(path, entry->before.path);
        /* A file cannot come back without the directories that held it. */
        bool lost_above = is_within(entry->before.path, path) && S_ISDIR(entry->before.head.mode) &&
                          has_changed(entry) && !S_ISDIR(entry->after.head.mode);
        landing->steps[entry - ledger->entries].chosen |= within || lost_above;
        found |= within && has_changed(entry);
    }
    return found;
}

static void conflict(struct landing *landing, const char *path, const char *what)
{
    if (landing->force)
        return;
    review_tell(path, what);
    landing->conflicts++;
}

static const struct step *step_at(const struct landing *landing, const char *path, size_t length)
{
    const struct ledger *ledger = &landing->review->ledger;
    const struct ledger_entry *entry = ledger_find(ledger, path, length);
    return entry && has_changed(entry) ? &landing->steps[entry - ledger->entries] : NULL;
}

/* Whether the path is in the state that this landing is to lead away from. */
static bool is_expected(const struct landing *landing, const struct ledger_entry *entry, const struct version *now)
{
    AUTO_VERSION struct version original = VERSION_INIT;

    if (!landing->applies)
        return seal_matches(entry, now);
    return ledger_original(&landing->review->ledger, entry, &original) == 0 &&
           (version_alike(&original, now) || seal_stages_same(entry->before.path, &original, now));
}

/* Such a file has nothing to land but its time, which is not worth a later change. Nor is there then an apply to undo.
 */
static bool was_only_touched(const struct landing *landing, const struct ledger_entry *entry,
                             const struct version *goal)
{
    AUTO_VERSION struct version original = VERSION_INIT;

    if (!landing->review->scratch || ledger_original(&landing->review->ledger, entry, &original) < 0)
        return false;
    const struct record_head *left = &entry->after.head;
    original.status.st_mtim =
        landing->applies ? goal->status.st_mtim : (struct timespec){left->seconds, left->nanoseconds};
    return landing->applies ? version_same(&original, goal) : S_ISREG(left->mode) && seal_matches(entry, &original);
}

/* An interrupted landing may have removed a file and not made its directory, or made that and not set its mode. */
static bool is_half_done(const struct landing *landing, const struct ledger_entry *entry, const struct step *step)
{
    bool changes_type = S_ISDIR(entry->before.head.mode) != S_ISDIR(entry->after.head.mode);
    return landing->resumes && (step->now ? S_ISDIR(step->now) && S_ISDIR(step->then) : changes_type);
}

static int check_surroundings(struct landing *landing, const char *path, const struct step *step)
{
    AUTO_TEXT struct text inside = {0};

    if (step->then && !step->now && tree_visit_parent(&landing->workspace, path) < 0) {
        const struct step *above = step_at(landing, path, tree_parent_length(path));
        if (!above || !above->needed)
            conflict(landing, path, "its directory has been removed or replaced since");
    }
    int result = S_ISDIR(step->now) && !S_ISDIR(step->then) ? tree_list(&landing->workspace, path, &inside) : 0;
    for (const char *child = NULL; (child = next_path(&inside, child));)
        if (!step_at(landing, child, strlen(child)))
            conflict(landing, child, "added since, in a directory that would go");
    return result;
}

static int plan_step(struct landing *landing, const struct ledger_entry *entry, struct step *step)
{
    AUTO_VERSION struct version goal = VERSION_INIT, now = VERSION_INIT;
    const char *path = entry->before.path;
    bool refreshed = entry->after.head.kind == OUTCOME_REFRESHED;

    if (!has_changed(entry) || (refreshed && landing->applies))
        return 0;
    int result = landing_goal(landing, entry, &goal);
    if (result == 0)
        result = tree_version(&landing->workspace, path, &now);
    if (result < 0)
        return result;
    *step = (struct step){.chosen = true, .now = now.status.st_mode, .then = goal.status.st_mode};
    if (!landing->applies && !step->then && step->now &&
        git_objects_stay(&landing->objects, landing->review, &landing->workspace, path))
        return 0;
    if (!landing->applies && !ledger_is_intact(entry, &goal))
        conflict(landing, path, "its old content has been changed since, by another of its names");
    if (landing->applies ? version_same(&goal, &now) : ledger_is_original(entry, &goal, &now))
        return 0;
    if (!is_expected(landing, entry, &now) && !version_alike(&goal, &now) && !seal_stages_same(path, &goal, &now) &&
        !is_half_done(landing, entry, step)) {
        if (refreshed || was_only_touched(landing, entry, &goal))
            return 0;
        conflict(landing, path, landing->applies ? "changed since it was copied" : "changed since the run");
    }
    step->needed = true;
    landing->needed++;
    return check_surroundings(landing, path, step);
}

int landing_plan(struct landing *landing, struct error *error)
{
    const struct ledger *ledger = &landing->review->ledger;

    for (size_t i = 0; i < ledger->count; i++) {
        struct step *step = &landing->steps[i];
        step->chosen |= !landing->partial;
        int result = step->chosen ? plan_step(landing, &ledger->entries[i], step) : 0;
        if (result < 0)
            return FAIL(error, "cannot read %s, or what is kept of it: %s; nothing was changed",
                        ledger->entries[i].before.path, result == -EBADMSG ? "that is damaged" : strerror(-result));
    }
    return 0;
}
