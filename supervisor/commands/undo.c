/* picket undo and picket apply. */
#include "supervisor/commands/arguments.h"
#include "supervisor/commands/commands.h"
#include "supervisor/recovery/holdings.h"
#include "supervisor/recovery/landing.h"
#include "sysemu/base/path.h"

static const char undo_usage[] =
    "Usage: picket undo [--force] [RUN] [PATH...]\n"
    "\n"
    "Puts back what a run changed in its workspace: all of it, or what is at and below each PATH.\n"
    "If one of those files has changed since, it names the file, changes nothing and exits with 1.\n"
    "\n"
    "  --force   discard such later changes\n"
    "\n"
    "Example:\n"
    "  picket undo src/main.c docs\n";

static const char apply_usage[] =
    "Usage: picket apply [--force] [RUN]\n"
    "\n"
    "Lands the changes of a run with --scratch in the workspace, and deletes its copy.\n"
    "If one of those files has changed there since, it names the file, changes nothing and exits with 1.\n"
    "\n"
    "  --force   discard such changes\n"
    "\n"
    "Example:\n"
    "  picket run --scratch --name format -- cargo fmt && picket apply format\n";

enum { CONFLICT = 1 };

static int land(struct landing *landing)
{
    struct error error;

    if (landing->review->live) {
        error_set(&error, "the run %s is live; end it first", landing->review->run->id);
        return report_error(&error);
    }
    if (landing_plan(landing, &error) < 0)
        return report_error(&error);
    if (landing->conflicts) {
        fprintf(stderr, "picket: nothing was changed; --force discards %s\n",
                landing->conflicts == 1 ? "that change" : "those changes");
        return CONFLICT;
    }
    return landing_carry_out(landing, &error) < 0 ? report_error(&error) : 0;
}

/* `cleared` is the result of deleting what is no longer needed. */
static int conclude(const struct landing *landing, int cleared)
{
    const char *id = landing->review->run->id;
    AUTO_FREE char *line =
        landing->needed
            ? format_string("%s %zu path%s of the run %s\n", landing->applies ? "applied" : "restored", landing->needed,
                            landing->needed == 1 ? "" : "s", id)
            : format_string("nothing is left to %s of the run %s\n", landing->applies ? "apply" : "undo", id);
    if (cleared < 0)
        fprintf(stderr, "picket: cannot delete what the run no longer needs: %s\n", strerror(-cleared));
    return print_result(line);
}

/* A path is taken by its letters, since what it leads to now is the guest's doing. */
static int choose_path(struct landing *landing, const char *word, struct error *error)
{
    const struct review *review = landing->review;
    AUTO_TEXT struct text path = {0};

    text_set(&path, word[0] == '/' ? "/" : review->user.cwd);
    path_extend(&path, word);
    const char *inside = *word ? path_below(review->run->workspace, path.data) : NULL;
    if (inside && landing_choose(landing, inside))
        return 0;
    return FAIL(error, "'%s' is neither a run nor a path that the run %s changed", word, review->run->id);
}

/* As in a linked worktree or a submodule. */
static bool has_repository_elsewhere(const struct review *review)
{
    struct stat status;
    return fstatat(review->workspace, ".git", &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode);
}

int command_undo(char **argv)
{
    AUTO_REVIEW struct review review = REVIEW_INIT;
    AUTO_WORDS struct word_list operands = {0};
    struct error error;
    bool force = false;
    int status;

    if (!arguments_read(argv, &(struct tool_syntax){undo_usage, &(struct tool_flag){"--force", &force}, 1, 0, SIZE_MAX},
                        &operands, &status))
        return status;
    if (review_begin(&review, &error) < 0)
        return report_error(&error);
    bool named = operands.count && review_choose(&review, operands.items[0], &error) == 0;
    if ((!named && review_choose(&review, NULL, &error) < 0) || review_open(&review, &error) < 0)
        return report_error(&error);
    if (review.copy >= 0) {
        error_set(&error, "the run %s worked on a scratch copy, which has not been applied; `picket rm %s` drops it",
                  review.run->id, review.run->id);
        return report_error(&error);
    }
    AUTO_LANDING struct landing landing = landing_of(&review, force);
    for (size_t i = named; i < operands.count; i++)
        if (choose_path(&landing, operands.items[i], &error) < 0)
            return report_error(&error);
    status = land(&landing);
    if (status == 0 && landing.needed && !landing.partial && has_repository_elsewhere(&review))
        review_tell(".git", "this repository lies outside the workspace, so any commits and staging of the run remain");
    return status ? status : conclude(&landing, landing.partial ? 0 : holdings_remove_journal(review.home));
}

/* The copy is whole or gone at every moment. The journal stays, and from now on undoes the apply. */
static int remove_copy(int home)
{
    static const char spent[] = SCRATCH_DIRECTORY "/spent";
    int result = or_errno(renameat(home, SCRATCH_COPY, home, spent));
    if (result == 0 || result == -ENOENT)
        result = remove_tree(home, spent);
    return result == -ENOENT ? 0 : result;
}

int command_apply(char **argv)
{
    AUTO_REVIEW struct review review = REVIEW_INIT;
    AUTO_WORDS struct word_list operands = {0};
    struct error error;
    bool force = false;
    int status;

    if (!arguments_read(argv, &(struct tool_syntax){apply_usage, &(struct tool_flag){"--force", &force}, 1, 0, 1},
                        &operands, &status))
        return status;
    if (review_begin(&review, &error) < 0 ||
        review_choose(&review, operands.count ? operands.items[0] : NULL, &error) < 0 ||
        review_open(&review, &error) < 0)
        return report_error(&error);
    if (!review.scratch) {
        error_set(&error, "the run %s had no --scratch, so its changes are in the workspace already", review.run->id);
        return report_error(&error);
    }
    AUTO_LANDING struct landing landing = landing_of(&review, force);
    landing.applies = true;
    status = review.copy < 0 ? 0 : land(&landing);
    return status ? status : conclude(&landing, remove_copy(review.home));
}
