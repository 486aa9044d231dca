#include "supervisor/recovery/seal.h"

#include <stdio.h>

#include "supervisor/audit/digests.h"
#include "supervisor/recovery/last_word.h"
#include "supervisor/recovery/tidy.h"
#include "sysemu/base/path.h"
#include "sysemu/git/index.h"

enum { INDEX_LIMIT = 512 << 20 };

/* What is read for digests. Beyond it, size and time alone tell. */
static const int64_t digest_budget = 1LL << 30;

/* `git status` writes the index anew, and reviewing a run must not stand in the way of undoing it. */
static bool digest_staged(const char *path, const struct version *version, struct text *out)
{
    AUTO_TEXT struct text bytes = {0};
    return equal(path_name(path), "index") && (starts_with(path, ".git/") || strstr(path, "/.git/")) &&
           S_ISREG(version->status.st_mode) && version_read(version, INDEX_LIMIT, &bytes) == 0 &&
           git_index_digest(&bytes, out);
}

bool seal_stages_same(const char *path, const struct version *a, const struct version *b)
{
    AUTO_TEXT struct text left = {0}, right = {0};
    return digest_staged(path, a, &left) && digest_staged(path, b, &right) && equal(left.data, right.data);
}

/* Returns whether the digest is one to be trusted alone. xxHash only finds the changes that a coarse clock hides. */
static bool digest_version(const char *path, const struct version *version, int64_t *budget, struct text *out)
{
    if (digest_staged(path, version, out))
        return true;
    const char *bytes = text_string(&version->bytes);
    bool verbatim = version->in_memory && !S_ISREG(version->status.st_mode);
    text_add(out, verbatim             ? bytes
                  : version->in_memory ? digest_bytes(bytes, version->bytes.length).string
                                       : digest_file(version->fd, budget).string);
    return verbatim;
}

bool seal_matches(const struct ledger_entry *entry, const struct version *now)
{
    const struct record_head *head = &entry->after.head;
    mode_t ignored = S_ISDIR(head->mode) ? S_IRWXU : ~head->mode & S_IRUSR; /* a kill may have left it unlocked */
    AUTO_TEXT struct text digest = {0};

    if (head->kind == OUTCOME_UNKNOWN || (head->mode | ignored) != (now->status.st_mode | ignored))
        return false;
    if (!S_ISREG(head->mode) && !S_ISLNK(head->mode))
        return true;
    bool trusted = digest_version(entry->before.path, now, &(int64_t){head->data_length ? INT64_MAX : -1}, &digest);
    return digest.length == head->data_length && memcmp(text_string(&digest), entry->after.data, digest.length) == 0 &&
           (trusted || (now->status.st_size == head->size &&
                        same_time(now->status.st_mtim, (struct timespec){head->seconds, head->nanoseconds})));
}

struct sealing {
    const struct ledger *ledger;
    struct tree *tree;
    struct last_word last_word;
    int64_t budget;
    struct text end;
};

static enum outcome judge(const struct sealing *sealing, const struct ledger_entry *entry, const struct version *now)
{
    AUTO_VERSION struct version original = VERSION_INIT;
    mode_t mode = now->status.st_mode;

    bool comparable = entry->before.head.mode == mode && ledger_original(sealing->ledger, entry, &original) == 0;
    if (comparable && ledger_is_original(entry, &original, now))
        return OUTCOME_UNCHANGED;
    if (comparable && seal_stages_same(entry->before.path, &original, now))
        return OUTCOME_REFRESHED;
    return !S_ISDIR(mode) && last_word_precedes(&sealing->last_word, &now->status) ? OUTCOME_UNKNOWN : OUTCOME_CHANGED;
}

static void seal_entry(struct sealing *sealing, const struct ledger_entry *entry)
{
    AUTO_VERSION struct version now = VERSION_INIT;
    AUTO_TEXT struct text digest = {0};

    int result = tree_version(sealing->tree, entry->before.path, &now);
    struct record record = record_of(entry->before.path, &now.status);
    record.head.kind = result < 0 ? OUTCOME_UNKNOWN : judge(sealing, entry, &now);
    if (record.head.kind == OUTCOME_CHANGED && !now.status.st_mode)
        return;
    if (record.head.kind == OUTCOME_CHANGED || record.head.kind == OUTCOME_REFRESHED)
        digest_version(record.path, &now, &sealing->budget, &digest);
    record.data = digest.data;
    record.head.data_length = digest.length;
    record_encode(&record, &sealing->end);
}

int seal_make(struct ledger *ledger, int root, bool killed, struct error *error)
{
    AUTO_TREE struct tree tree = tree_at(root, TO_LIST);
    struct sealing sealing = {ledger, &tree, killed ? last_word_of(ledger) : LAST_WORD_NONE, digest_budget};
    const struct record last = {{.path_length = 1, .kind = OUTCOME_LAST, .where = ledger->journal.length}, ""};

    text_add(&sealing.end, JOURNAL_HEADER);
    FOR_EACH(entry, ledger->entries, ledger->count)
        seal_entry(&sealing, entry);
    record_encode(&last, &sealing.end);
    last_word_free(&sealing.last_word);
    return ledger_take_end(ledger, &sealing.end, error);
}

int seal_write(const struct ledger *ledger)
{
    static const char spare[] = END_FILE ".new";
    int dir = ledger->dir;

    AUTO_CLOSE int fd = or_errno(openat(dir, spare, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600));
    int result = fd < 0 ? fd : write_all(fd, ledger->end.bytes, ledger->end.length);
    if (result == 0)
        result = or_errno(renameat(dir, spare, dir, END_FILE));
    if (result == 0)
        tidy_saved_files(ledger);
    else
        unlinkat(dir, spare, 0);
    return result;
}
