#include "supervisor/recovery/recovery.h"

#include "supervisor/recovery/holdings.h"
#include "supervisor/recovery/scratch.h"
#include "supervisor/recovery/seal.h"
#include "supervisor/setup/store.h"
#include "sysemu/base/path.h"
#include "sysemu/view/relocate.h"

static int make_scratch(struct recovery *recovery, struct sandbox *sandbox, bool quiet, struct error *error)
{
    AUTO_FREE char *path = path_from(recovery->directory, SCRATCH_COPY);

    if (sandbox->shield.outside_git_dir)
        return FAIL(error,
                    "--scratch: this is a linked worktree or a submodule, and git would change its repository in %s, "
                    "which no copy covers; use the main worktree, or a clone",
                    sandbox->shield.outside_git_dir);
    int result = make_directories(path, 0700);
    AUTO_CLOSE int copy = result < 0 ? result : open_real_directory(path);
    if (copy < 0)
        return FAIL(error, "--scratch: cannot make %s: %s", path, strerror(-copy));
    return scratch_copy(&sandbox->shield, copy, !quiet, error) < 0 ? -1 : view_relocate(&sandbox->view, path, error);
}

int recovery_prepare(struct recovery *recovery, struct sandbox *sandbox, const struct recovery_request *request,
                     struct error *error)
{
    const char *run = request->run;

    sandbox->journal = &recovery->journal;
    recovery->journal.shield = &sandbox->shield;
    recovery->journal.lull = (struct lull){&sandbox->members, &sandbox->names};
    /* The journal is also what tells `picket apply` what has changed. */
    if (!request->scratch && policy_value(request->policy, KEY_UNDO) && !policy_is_on(request->policy, KEY_UNDO))
        return 0;
    recovery->directory = store_directory(request->user, "runs", run, error);
    if (!recovery->directory)
        return FAIL_IN(error, request->scratch ? "--scratch" : "the journal, which --no-undo does without");
    recovery->journal.home = open(recovery->directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (recovery->journal.home < 0)
        return FAIL(error, "cannot open %s: %s", recovery->directory, strerror(errno));
    recovery->advice =
        request->scratch
            ? format_string("picket: this was a scratch copy; `picket diff` shows the changes, `picket apply %s` "
                            "lands them, and `picket rm %s` drops them\n",
                            run, run)
            : format_string("picket: `picket diff` shows the workspace's changes, and `picket undo %s` reverts them\n",
                            run);
    return request->scratch ? make_scratch(recovery, sandbox, request->quiet, error) : 0;
}

int recovery_start(struct recovery *recovery, struct error *error)
{
    int result = journal_before_launch(&recovery->journal);
    return result < 0 ? FAIL(error, "cannot save, for undo, the file that the output goes to: %s", strerror(-result))
                      : 0;
}

const char *recovery_advice(const struct recovery *recovery)
{
    return recovery->journal.paths.count ? recovery->advice : "";
}

static bool has_work_to_apply(const struct ledger *ledger)
{
    FOR_EACH(entry, ledger->entries, ledger->count)
        if (has_changed(entry) && entry->after.head.kind != OUTCOME_REFRESHED)
            return true;
    return false;
}

int recovery_finish(struct recovery *recovery, struct error *error)
{
    struct journal *journal = &recovery->journal;
    AUTO_LEDGER struct ledger ledger = LEDGER_INIT;

    recovery->ran = true;
    if (!journal->length)
        return 0;
    journal_end(journal);
    AUTO_CLOSE int root = open_real_directory(journal->shield->workspace);
    if (root < 0)
        return FAIL(error, "cannot note what the run left in %s: %s", journal->shield->workspace, strerror(-root));
    if (ledger_open(&ledger, journal->home, error) < 0 || seal_make(&ledger, root, false, error) < 0)
        return -1;
    /* Retention spares a copy that has a journal, and `git status` alone makes one. */
    bool idle_copy = journal->shield->origin && !has_work_to_apply(&ledger);
    int result = idle_copy ? holdings_remove_journal(journal->home) : seal_write(&ledger);
    return result < 0 ? FAIL(error, "cannot write the journal's end: %s", strerror(-result)) : 0;
}

void recovery_free(struct recovery *recovery)
{
    if (recovery->journal.home >= 0 && !recovery->ran) {
        holdings_remove_journal(recovery->journal.home);
        remove_tree(recovery->journal.home, SCRATCH_DIRECTORY);
    }
    journal_end(&recovery->journal);
    close_fd(&recovery->journal.home);
    free(recovery->directory);
    free(recovery->advice);
}
