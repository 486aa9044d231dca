#include "sysemu/journal/save.h"

#include <ctype.h>
#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "sysemu/base/path.h"
#include "sysemu/journal/format.h"
#include "sysemu/journal/sharing.h"
#include "sysemu/journal/tree.h"
#include "sysemu/journal/turn.h"

/* Appending a small file costs less than a link, and leaves its link count and its watchers alone. A file that moves
 * lives on and may be edited after the run, so a copy is worth more. */
enum { INLINE_LIMIT = 64 << 10, MOVED_COPY_LIMIT = 1 << 20 };

struct content_key {
    uint64_t hash, size; /* the hash is of the first INLINE_LIMIT bytes */
};

const char *save_covers(const struct journal *journal, const char *host)
{
    return journal->home < 0 ? NULL : path_below_folded(journal->shield->workspace, host, journal->shield->fold);
}

/* With `add`, it has one from now on. */
static bool has_record(struct journal *journal, const char *path, size_t length, bool add)
{
    AUTO_FREE char *folded = journal->shield->fold ? copy_bytes(path, length) : NULL;
    for (char *c = folded; c && *c; c++)
        *c = tolower((unsigned char)*c);
    const char *key = folded ? folded : path;
    return add ? map_put(&journal->paths, key, length, journal) : map_get(&journal->paths, key, length);
}

static int append(struct journal *journal, const void *bytes, size_t length)
{
    int result = write_all(journal->file, bytes, length);
    if (result == 0)
        journal->length += length;
    else if (ftruncate(journal->file, journal->length) < 0)
        die("the run was ended because its journal cannot be written: %s", strerror(-result));
    return result;
}

static int begin(struct journal *journal)
{
    if (journal->length)
        return 0;
    if (mkdirat(journal->home, JOURNAL_DIRECTORY, 0700) < 0 && errno != EEXIST)
        return or_errno(-1);
    if (journal->dir < 0)
        journal->dir = openat(journal->home, JOURNAL_DIRECTORY, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (journal->dir >= 0 && journal->file < 0)
        journal->file = openat(journal->dir, JOURNAL_FILE, O_RDWR | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
    int result = journal->file < 0 ? or_errno(-1) : append(journal, JOURNAL_HEADER, strlen(JOURNAL_HEADER));
    if (result == 0)
        pulse_start(&journal->pulse, journal->file, lull_on_beat, journal);
    return result;
}

/* The offset may be that of a record which could not be written. */
static bool is_inline_at(const struct journal *journal, uint64_t offset, const struct text *bytes)
{
    AUTO_FREE char *saved = allocate(bytes->length);
    return offset <= (uint64_t)journal->length &&
           pread(journal->file, saved, bytes->length, offset) == (ssize_t)bytes->length &&
           memcmp(saved, text_string(bytes), bytes->length) == 0;
}

static bool is_copied_as(const struct journal *journal, uint64_t number, const struct version *version)
{
    AUTO_TREE struct tree tree = tree_at(journal->dir, 0);
    AUTO_VERSION struct version saved = VERSION_INIT;
    return tree_version(&tree, content_name(number).string, &saved) == 0 && version_same_content(&saved, version);
}

/* The size becomes the copy's, since a process outside the run may be writing the file. */
static int copy_out(int dir, const struct version *version, struct record_head *head)
{
    struct content_name name = content_name(head->where);
    struct stat copy = {0};

    AUTO_CLOSE int fd = or_errno(openat(dir, name.string, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    int result = fd < 0 ? fd : version_copy_content(version, fd);
    if (result == 0)
        result = or_errno(fstat(fd, &copy));
    if (result < 0)
        unlinkat(dir, name.string, 0);
    head->size = copy.st_size;
    return result;
}

static int save_large(struct journal *journal, const struct version *version, uint64_t alike, struct record_head *head)
{
    struct pause pause;
    int result = 0;

    head->kind = SOURCE_COPY;
    head->where = ++journal->last_content;
    turn_pause(journal, &pause, &version->status);
    if (alike && is_copied_as(journal, alike, version))
        head->where = alike;
    else
        result = copy_out(journal->dir, version, head);
    turn_resume(journal, &pause);
    return result;
}

static void save_small(const struct journal *journal, const struct text *bytes, uint64_t alike, struct record *record)
{
    struct record_head *head = &record->head;

    head->kind = SOURCE_INLINE;
    head->size = bytes->length;
    head->where = alike;
    if (alike && is_inline_at(journal, alike, bytes))
        return;
    head->where = journal->length + sizeof *head + head->path_length + head->attributes_length;
    head->data_length = bytes->length;
    record->data = bytes->data;
}

/* Equal content is kept once. The hash only names a candidate. `bytes` come to hold what the record points at. */
static int save_content(struct journal *journal, const struct version *version, struct record *record,
                        struct text *bytes)
{
    int result = version_read(version, INLINE_LIMIT, bytes);
    if (result < 0)
        return result;
    struct content_key key = {XXH3_64bits(text_string(bytes), bytes->length), record->head.size};
    uint64_t alike = (uintptr_t)map_get(&journal->contents, &key, sizeof key);
    if (record->head.size <= INLINE_LIMIT)
        save_small(journal, bytes, alike, record);
    else
        result = save_large(journal, version, alike, &record->head);
    if (result == 0 && record->head.where != alike)
        map_put(&journal->contents, &key, sizeof key, (void *)(uintptr_t)record->head.where);
    return result;
}

static bool prefers_link(const struct version *version, enum prospect prospect)
{
    const struct stat *status = &version->status;
    return prospect != STAYS && S_ISREG(status->st_mode) &&
           (status->st_nlink > 1 || version->fd < 0 ||
            status->st_size > (prospect == IS_MOVED ? MOVED_COPY_LIMIT : INLINE_LIMIT));
}

int save_path(struct journal *journal, const char *path, int location, enum prospect prospect)
{
    AUTO_VERSION struct version version = VERSION_INIT;
    AUTO_TEXT struct text bytes = {0}, encoded = {0};

    if (has_record(journal, path, strlen(path), false))
        return 0;
    int result = begin(journal);
    if (result == 0 && location >= 0)
        result = version_of(location, &version);
    if (result < 0)
        return result;

    struct record record = record_of(path, &version.status);
    record.attributes = version.attributes.data;
    record.head.attributes_length = version.attributes.length;
    if (prefers_link(&version, prospect) && sharing_keep_link(journal, location, &version.status, &record.head.where))
        record.head.kind = SOURCE_LINK;
    else if (S_ISREG(record.head.mode) || S_ISLNK(record.head.mode))
        result = save_content(journal, &version, &record, &bytes);
    /* During a long copy, the path may have been given another file from outside, and that been saved. */
    if (result < 0 || (record.head.kind == SOURCE_COPY && has_record(journal, path, strlen(path), false)))
        return result;
    record_encode(&record, &encoded);
    result = append(journal, encoded.data, encoded.length);
    if (result == 0)
        has_record(journal, path, strlen(path), true);
    return result;
}

int save_host(struct journal *journal, const char *host, int parent, int location, enum prospect prospect)
{
    const char *path = save_covers(journal, host);
    if (!path)
        return 0;
    if (*path && !has_record(journal, path, tree_parent_length(path), false)) {
        AUTO_FREE char *directory = path_parent(host);
        AUTO_CLOSE int found = parent < 0 ? open_real_directory(directory) : -1;
        parent = parent < 0 ? found : parent;
        int result = parent < 0 ? parent : save_path(journal, save_covers(journal, directory), parent, STAYS);
        if (result < 0)
            return result;
    }
    return save_path(journal, path, location, prospect);
}

int save_place(struct journal *journal, const struct place *place, enum prospect prospect)
{
    return save_host(journal, place->host.data, place->parent, place->exists ? place->fd : -1, prospect);
}

int save_hidden_mark(struct journal *journal, const char *host)
{
    AUTO_TEXT struct text encoded = {0};
    const char *path = save_covers(journal, host);
    if (!path)
        return 0;
    record_encode(&(struct record){{.path_length = strlen(path) + 1, .kind = MARK_HIDDEN}, path}, &encoded);
    return append(journal, encoded.data, encoded.length);
}

int save_spare_name(struct journal *journal, const struct place *place, struct spare_name *name)
{
    snprintf(name->string, sizeof name->string, ".picket-%016llx", (unsigned long long)random_number());
    AUTO_FREE char *directory = path_parent(place->host.data), *host = path_from(directory, name->string);
    return save_host(journal, host, place->parent, -1, STAYS);
}
