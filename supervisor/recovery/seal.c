#include "supervisor/recovery/seal.h"

#include <stdio.h>
#include <time.h>

#include "supervisor/audit/digests.h"
#include "sysemu/base/path.h"
#include "sysemu/git/index.h"

/* A pulse may come late, and guests outlive their supervisor by a moment. */
enum { GRACE_MS = 3 * PULSE_MS, INDEX_LIMIT = 512 << 20 };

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
    text_add(out, version->in_memory ? text_string(&version->bytes) : digest_file(version->fd, budget).string);
    return version->in_memory;
}

bool seal_matches(const struct ledger_entry *entry, const struct version *now)
{
    const struct record_head *head = &entry->after.head;
    mode_t ignored = S_ISDIR(head->mode) ? S_IRWXU : 0;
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
    int64_t dead_by_ms; /* no change after this time was the run's */
    int64_t budget;
    struct text end;
    struct map needed; /* the numbers of the files that hold old content */
};

static int64_t in_ms(struct timespec time)
{
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static enum outcome judge(const struct sealing *sealing, const struct ledger_entry *entry, const struct version *now)
{
    AUTO_VERSION struct version original = VERSION_INIT;
    mode_t mode = now->status.st_mode;

    bool comparable = entry->before.head.mode == mode && ledger_original(sealing->ledger, entry, &original) == 0;
    if (comparable && ledger_is_original(entry, &original, now))
        return OUTCOME_UNCHANGED;
    if (comparable && seal_stages_same(entry->before.path, &original, now))
        return OUTCOME_REFRESHED;
    return !S_ISDIR(mode) && in_ms(now->status.st_ctim) > sealing->dead_by_ms ? OUTCOME_UNKNOWN : OUTCOME_CHANGED;
}

static void seal_entry(struct sealing *sealing, const struct ledger_entry *entry)
{
    const struct record_head *before = &entry->before.head;
    AUTO_VERSION struct version now = VERSION_INIT;
    AUTO_TEXT struct text digest = {0};

    int result = tree_version(sealing->tree, entry->before.path, &now);
    struct record record = record_of(entry->before.path, &now.status);
    record.head.kind = result < 0 ? OUTCOME_UNKNOWN : judge(sealing, entry, &now);
    if (record.head.kind != OUTCOME_UNCHANGED && (before->kind == SOURCE_COPY || before->kind == SOURCE_LINK))
        map_put(&sealing->needed, &before->where, sizeof before->where, sealing);
    if (record.head.kind == OUTCOME_CHANGED && !now.status.st_mode)
        return;
    if (record.head.kind == OUTCOME_CHANGED || record.head.kind == OUTCOME_REFRESHED)
        digest_version(record.path, &now, &sealing->budget, &digest);
    record.data = digest.data;
    record.head.data_length = digest.length;
    record_encode(&record, &sealing->end);
}

static int write_end(int dir, const struct text *end)
{
    static const char spare[] = END_FILE ".new";
    AUTO_CLOSE int fd = or_errno(openat(dir, spare, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600));
    int result = fd < 0 ? fd : write_all(fd, end->data, end->length);
    return result < 0 ? result : or_errno(renameat(dir, spare, dir, END_FILE));
}

/* A file that was opened for writing and never written, such as a database, need not be kept twice. */
static void drop_unneeded(const struct sealing *sealing)
{
    AUTO_DIR DIR *listing = open_listing(sealing->ledger->dir, ".");
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        uint64_t number = strtoull(entry->d_name, NULL, 10);
        if (number && !map_get(&sealing->needed, &number, sizeof number))
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
}

static int64_t await_last_guest(const struct ledger *ledger)
{
    int64_t dead_by = in_ms(ledger->last_pulse) + GRACE_MS;
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    if (dead_by > in_ms(now))
        usleep(smaller(dead_by - in_ms(now), GRACE_MS) * 1000);
    return dead_by;
}

int seal_write(const struct ledger *ledger, int root, bool killed, struct error *error)
{
    AUTO_TREE struct tree tree = tree_at(root, TO_LIST);
    struct sealing sealing = {ledger, &tree, killed ? await_last_guest(ledger) : INT64_MAX, digest_budget};

    text_add(&sealing.end, JOURNAL_HEADER);
    FOR_EACH(entry, ledger->entries, ledger->count)
        seal_entry(&sealing, entry);
    int result = write_end(ledger->dir, &sealing.end);
    if (result == 0)
        drop_unneeded(&sealing);
    text_free(&sealing.end);
    map_clear(&sealing.needed, NULL);
    return result < 0 ? FAIL(error, "cannot write the journal's end: %s", strerror(-result)) : 0;
}
