/* picket diff. */
#include "supervisor/commands/arguments.h"
#include "supervisor/commands/commands.h"
#include "supervisor/recovery/patch.h"
#include "supervisor/recovery/review.h"
#include "supervisor/recovery/seal.h"
#include "sysemu/base/escape.h"

static const char usage[] =
    "Usage: picket diff [--stat] [RUN]\n"
    "\n"
    "Prints what a run changed in its workspace, as a patch that `git apply` takes. Files in .git are left out.\n"
    "\n"
    "  --stat   one line for each file instead\n"
    "\n"
    "Example:\n"
    "  picket diff > changes.patch\n";

/* A guest wrote these lines, so a terminal gets no control but their tabs and ends. */
static void flush(struct patch *patch, bool to_terminal)
{
    AUTO_TEXT struct text shown = {0};

    for (const char *rest = text_string(&patch->text); to_terminal && *rest;) {
        size_t length = strcspn(rest, "\t\n");
        AUTO_FREE char *piece = copy_bytes(rest, length);
        escape_terminal(&shown, piece);
        text_append(&shown, rest + length, rest[length] != '\0');
        rest += length + (rest[length] != '\0');
    }
    print_result(text_string(to_terminal ? &shown : &patch->text));
    text_resize(&patch->text, 0);
}

static int add_entry(const struct review *review, struct tree *tree, const struct ledger_entry *entry,
                     struct patch *patch, struct error *error)
{
    AUTO_VERSION struct version old = VERSION_INIT, new = VERSION_INIT;
    const char *path = entry->before.path;

    if (!has_changed(entry) || !patch_covers(path, S_IFREG))
        return 0;
    if (map_get(&review->ledger.hidden, path, strlen(path))) { /* the next run may be able to read the patch */
        review_tell(path, "left out, since it is hidden and only moved with its directory");
        return 0;
    }
    int result = ledger_original(&review->ledger, entry, &old);
    if (result == 0)
        result = tree_version(tree, path, &new);
    if (result < 0)
        return FAIL(error, "left out: %s", strerror(-result));
    size_t files = patch->files;
    result = patch_add(patch, path, &old, &new, error);
    if (patch->files > files && !review->live && (!seal_matches(entry, &new) || !ledger_is_intact(entry, &old)))
        review_tell(path, "changed since the run, and shown as it is now");
    return result;
}

static int print_patch(const struct review *review, bool tally_only)
{
    AUTO_TREE struct tree tree = tree_at(review_root(review), review->live ? 0 : TO_LIST);
    struct patch patch = {tally_only};
    bool to_terminal = isatty(STDOUT_FILENO);
    struct error error;
    int status = 0;

    FOR_EACH(entry, review->ledger.entries, review->ledger.count) {
        if (add_entry(review, &tree, entry, &patch, &error) < 0) {
            review_tell(entry->before.path, error.message);
            status = EXIT_PICKET;
        }
        tree_close(&tree); /* a reader that goes away ends this process, and nothing may be left unlocked */
        flush(&patch, to_terminal);
    }
    patch_finish(&patch);
    flush(&patch, to_terminal);
    text_free(&patch.text);
    return status;
}

int command_diff(char **argv)
{
    AUTO_REVIEW struct review review = REVIEW_INIT;
    AUTO_WORDS struct word_list operands = {0};
    struct error error;
    bool tally_only = false;
    int status;

    if (!arguments_read(argv, &(struct tool_syntax){usage, &(struct tool_flag){"--stat", &tally_only}, 1, .most = 1},
                        &operands, &status))
        return status;
    if (review_begin(&review, &error) < 0 ||
        review_choose(&review, operands.count ? operands.items[0] : NULL, &error) < 0 ||
        review_open(&review, &error) < 0)
        return report_error(&error);
    close_fd(&review.lock); /* a pager may keep this waiting for long */
    return print_patch(&review, tally_only);
}
