#include "supervisor/recovery/ledger.h"

#include <sys/mman.h>

static int map_file(int dir, const char *name, struct mapping *mapping, struct stat *status)
{
    AUTO_CLOSE int fd = or_errno(openat(dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    if (fd < 0 || fstat(fd, status) < 0)
        return fd < 0 ? fd : or_errno(-1);
    void *bytes = status->st_size ? mmap(NULL, status->st_size, PROT_READ, MAP_SHARED, fd, 0) : NULL;
    if (bytes == MAP_FAILED)
        return or_errno(-1);
    *mapping = (struct mapping){bytes, status->st_size};
    return 0;
}

static int check_header(const struct mapping *file, struct error *error)
{
    size_t length = smaller(file->length, strlen(JOURNAL_HEADER));
    if (!length || memcmp(file->bytes, JOURNAL_HEADER, length) == 0)
        return 0;
    if (length > strlen(JOURNAL_MAGIC) && memcmp(file->bytes, JOURNAL_MAGIC, strlen(JOURNAL_MAGIC)) == 0)
        return FAIL(error, "its journal is in the format of a later Picket");
    return FAIL(error, "its journal is damaged at byte 0");
}

static bool add_before(struct ledger *ledger, const struct record *record)
{
    const struct record_head *head = &record->head;
    size_t length = ledger->journal.length;

    if (head->kind == MARK_HIDDEN) {
        map_put(&ledger->hidden, record->path, strlen(record->path), ledger);
        return true;
    }
    APPEND(ledger->entries, ledger->count)->before = *record;
    return head->kind == SOURCE_INLINE ? head->where <= length && (uint64_t)head->size <= length - head->where
                                       : head->kind <= SOURCE_LINK;
}

static bool add_after(struct ledger *ledger, const struct record *record)
{
    if (ledger->ended)
        return false;
    ledger->ended = record->head.kind == OUTCOME_LAST;
    if (ledger->ended)
        return record->head.where == ledger->journal.length;
    struct ledger_entry *entry = ledger_find(ledger, record->path, strlen(record->path));
    if (entry)
        entry->after = *record;
    return entry && record->head.kind <= OUTCOME_UNKNOWN;
}

/* A journal's last record may have been cut short by a kill. Its change was then never made. */
static int read_records(struct ledger *ledger, const struct mapping *file,
                        bool (*add)(struct ledger *, const struct record *), struct error *error)
{
    if (check_header(file, error) < 0)
        return -1;
    for (size_t at = strlen(JOURNAL_HEADER); at < file->length;) {
        struct record record;
        long length = record_decode(file->bytes + at, file->length - at, &record);
        if (length == 0 && file == &ledger->journal)
            break;
        if (length <= 0 || !add(ledger, &record))
            return file == &ledger->journal
                       ? FAIL(error, "its journal is damaged at byte %zu", at)
                       : FAIL(error, "its journal is damaged: its end does not fit, at byte %zu", at);
        at += length;
    }
    return 0;
}

static int by_path(const void *left, const void *right)
{
    return strcmp(((const struct ledger_entry *)left)->before.path, ((const struct ledger_entry *)right)->before.path);
}

/* Both files may have lost whole records, and a deleted file would then silently stay deleted. */
static int read_end(struct ledger *ledger, struct error *error)
{
    if (read_records(ledger, &ledger->end, add_after, error) < 0)
        return -1;
    return ledger->ended || !ledger->end.length ? 0 : FAIL(error, "its journal is damaged: its end is cut short");
}

int ledger_open(struct ledger *ledger, int home, struct error *error)
{
    AUTO_CLOSE int dir = or_errno(openat(home, JOURNAL_DIRECTORY, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    struct stat status = {0};

    int result = dir < 0 ? dir : map_file(dir, JOURNAL_FILE, &ledger->journal, &status);
    if (result < 0)
        return result == -ENOENT ? 0 : FAIL(error, "cannot read its journal: %s", strerror(-result));
    ledger->dir = take_fd(&dir);
    ledger->last_pulse = status.st_mtim;
    if (read_records(ledger, &ledger->journal, add_before, error) < 0)
        return -1;
    if (ledger->count)
        qsort(ledger->entries, ledger->count, sizeof *ledger->entries, by_path);
    result = map_file(ledger->dir, END_FILE, &ledger->end, &status);
    if (result < 0)
        return result == -ENOENT ? 0 : FAIL(error, "cannot read its journal's end: %s", strerror(-result));
    return read_end(ledger, error);
}

int ledger_take_end(struct ledger *ledger, struct text *end, struct error *error)
{
    ledger->new_end = *end;
    ledger->end = (struct mapping){end->data, end->length};
    *end = (struct text){0};
    return read_end(ledger, error);
}

void ledger_close(struct ledger *ledger)
{
    const struct mapping files[] = {ledger->journal, ledger->end};
    FOR_EACH(file, files, ARRAY_LEN(files))
        if (file->bytes && file->bytes != ledger->new_end.data)
            munmap((void *)file->bytes, file->length);
    text_free(&ledger->new_end);
    close_fd(&ledger->dir);
    free(ledger->entries);
    map_clear(&ledger->hidden, NULL);
    *ledger = LEDGER_INIT;
}

struct ledger_entry *ledger_find(const struct ledger *ledger, const char *path, size_t length)
{
    AUTO_FREE char *whole = copy_bytes(path, length);
    const struct ledger_entry key = {.before.path = whole};
    return ledger->count ? bsearch(&key, ledger->entries, ledger->count, sizeof key, by_path) : NULL;
}

int ledger_original(const struct ledger *ledger, const struct ledger_entry *entry, struct version *version)
{
    const struct record_head *head = &entry->before.head;

    version_free(version);
    if (head->kind == SOURCE_COPY || head->kind == SOURCE_LINK) {
        AUTO_CLOSE int saved =
            or_errno(openat(ledger->dir, content_name(head->where).string, O_PATH | O_NOFOLLOW | O_CLOEXEC));
        int result = saved < 0 ? saved : version_of(saved, version);
        if (result < 0 || head->kind == SOURCE_LINK)
            return result;
        if (version->status.st_size != head->size)
            return -EBADMSG;
    } else {
        version->in_memory = true;
        if (head->kind == SOURCE_INLINE)
            text_append(&version->bytes, ledger->journal.bytes + head->where, head->size);
        version->status.st_size = version->bytes.length;
    }
    version->status.st_mode = head->mode;
    version->status.st_uid = head->uid;
    version->status.st_gid = head->gid;
    version->status.st_mtim = (struct timespec){head->seconds, head->nanoseconds};
    text_resize(&version->attributes, 0);
    text_append(&version->attributes, entry->before.attributes, head->attributes_length);
    return 0;
}

bool ledger_is_original(const struct ledger_entry *entry, const struct version *original, const struct version *now)
{
    const struct record_head *head = &entry->before.head;
    return head->kind == SOURCE_LINK && head->links > 1 ? same_file(&original->status, &now->status)
                                                        : version_same(original, now);
}

bool ledger_is_intact(const struct ledger_entry *entry, const struct version *original)
{
    const struct record_head *head = &entry->before.head;
    return head->kind != SOURCE_LINK ||
           (original->status.st_size == head->size &&
            same_time(original->status.st_mtim, (struct timespec){head->seconds, head->nanoseconds}));
}
