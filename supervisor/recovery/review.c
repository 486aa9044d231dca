#include "supervisor/recovery/review.h"

#include <stdio.h>
#include <sys/resource.h>

#include "supervisor/recovery/holdings.h"
#include "supervisor/recovery/seal.h"
#include "supervisor/setup/identity.h"
#include "sysemu/base/escape.h"

int review_begin(struct review *review, struct error *error)
{
    struct rlimit descriptors;

    if (user_init(&review->user, error) < 0)
        return -1;
    umask(0);
    getrlimit(RLIMIT_NOFILE, &descriptors); /* a cursor holds one for each level */
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors.rlim_max, descriptors.rlim_max});
    review->lock = holdings_lock(&review->user, LOCK_EX);
    review->runs = runs_list(&review->user);
    return 0;
}

int review_choose(struct review *review, const char *word, struct error *error)
{
    review->run = runs_choose(&review->runs, &review->user, word, error);
    return review->run ? 0 : -1;
}

static int open_trees(struct review *review, struct error *error)
{
    AUTO_TREE struct tree home = tree_at(review->home, 0);
    const char *workspace = review->run->workspace;

    review->scratch = tree_visit(&home, SCRATCH_DIRECTORY) >= 0;
    review->copy = tree_locate(&home, SCRATCH_COPY);
    review->workspace = workspace[0] == '/' ? open_real_directory(workspace) : -ENOENT;
    if (review->workspace < 0)
        return FAIL(error, "cannot open its workspace %s: %s", workspace, strerror(-review->workspace));
    return 0;
}

static int open_journal(struct review *review, struct error *error)
{
    struct ledger *ledger = &review->ledger;

    review->live = log_is_live(review->run->log);
    review->home = holdings_open(&review->user, review->run);
    if (review->home < 0 && !review->run->no_undo)
        return FAIL(error, "cannot find its journal: %s", strerror(-review->home));
    /* Root must not act on a journal that another user can write. The directory is that user's. */
    if (review->home >= 0 &&
        ((geteuid() == 0 && identity_assume(fd_path(review->home).string, error) < 0) || open_trees(review, error) < 0))
        return -1;
    if (review->run->no_undo && !review->scratch)
        return FAIL(error, "it kept no journal, because of --no-undo or records.undo");
    if (ledger_open(ledger, review->home, error) < 0)
        return -1;
    if (review->live || ledger->dir < 0 || ledger->ended)
        return 0;
    if (seal_make(ledger, review_root(review), !review->scratch, error) < 0)
        return -1;
    seal_write(ledger); /* a run that filled the disk is one to undo */
    return 0;
}

int review_open(struct review *review, struct error *error)
{
    AUTO_FREE char *context = format_string("the run %s", review->run->id);
    return open_journal(review, error) < 0 ? FAIL_IN(error, context) : 0;
}

void review_close(struct review *review)
{
    ledger_close(&review->ledger);
    close_fd(&review->copy);
    close_fd(&review->workspace);
    close_fd(&review->home);
    close_fd(&review->lock);
    runs_free(&review->runs);
    user_free(&review->user);
}

void review_tell(const char *path, const char *what)
{
    AUTO_TEXT struct text shown = {0};
    escape_terminal(&shown, *path ? path : ".");
    fprintf(stderr, "picket: %s: %s\n", shown.data, what);
}
