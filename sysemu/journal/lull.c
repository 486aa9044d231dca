#include "sysemu/journal/lull.h"

#include <time.h>

#include "sysemu/base/files.h"
#include "sysemu/base/procfs.h"
#include "sysemu/journal/format.h"
#include "sysemu/journal/journal.h"

int lull_end(struct journal *journal)
{
    struct lull *lull = &journal->lull;

    lull->beats = 0;
    if (lull->noted && unlinkat(journal->dir, LULL_FILE, 0) < 0 && errno != ENOENT)
        return or_errno(-1);
    lull->noted = false;
    return 0;
}

static void add_inode(struct text *inodes, uint64_t number)
{
    text_append(inodes, &number, sizeof number);
}

/* The permission bits of a descriptor's link give its access mode. A process that has gone writes nothing. */
static bool add_descriptors(pid_t pid, struct text *inodes)
{
    AUTO_DIR DIR *listing = open_listing(AT_FDCWD, proc_path(pid, "fd").string);
    struct stat link, file;

    if (!listing)
        return errno == ENOENT || errno == ESRCH;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (fstatat(dirfd(listing), entry->d_name, &link, AT_SYMLINK_NOFOLLOW) == 0 && link.st_mode & S_IWUSR &&
            fstatat(dirfd(listing), entry->d_name, &file, 0) == 0 && S_ISREG(file.st_mode))
            add_inode(inodes, file.st_ino);
    return true;
}

static const char *next_word(const char *at)
{
    at += strcspn(at, " \n");
    return at + (*at == ' ');
}

/* A line is "RANGE rwxs OFFSET DEVICE INODE PATH". A shared map that is read-only now may not stay so. */
static bool add_shared_maps(pid_t pid, struct text *inodes)
{
    AUTO_TEXT struct text maps = {0};

    int result = proc_read(pid, "maps", &maps);
    for (const char *line = text_string(&maps); *line; line += *line == '\n') {
        const char *offset = next_word(next_word(line));
        if (offset - line > 2 && offset[-2] == 's')
            add_inode(inodes, strtoull(next_word(next_word(offset)), NULL, 10));
        line += strcspn(line, "\n");
    }
    return result == 0 || result == -ENOENT || result == -ESRCH;
}

/* The supervisor comes first, since it may be handing a descriptor over. This gives up rather than delay the pulse. */
static bool list_writable(const struct members *members, struct text *inodes)
{
    int64_t deadline = now_ms() + PULSE_MS / 2;
    bool whole = add_descriptors(getpid(), inodes);
    size_t count;

    AUTO_FREE pid_t *guests = members_list(members, ANY_GROUP, &count);
    FOR_EACH(pid, guests, count)
        whole = whole && now_ms() < deadline && add_descriptors(*pid, inodes) && add_shared_maps(*pid, inodes);
    return whole && count;
}

/* One that is cut short counts as none. */
static void write_note(struct journal *journal, const struct text *inodes)
{
    AUTO_TEXT struct text note = {0};
    struct stat now = {0};

    clock_gettime(CLOCK_REALTIME, &now.st_mtim);
    struct record record = record_of("", &now);
    record.data = inodes->data;
    record.head.data_length = inodes->length;
    record_encode(&record, &note);
    unlinkat(journal->dir, LULL_FILE, 0);
    AUTO_CLOSE int fd = openat(journal->dir, LULL_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    journal->lull.noted = true;
    write_all(fd, note.data, note.length);
}

void lull_on_beat(void *argument)
{
    struct journal *journal = argument;
    struct lull *lull = &journal->lull;
    AUTO_TEXT struct text inodes = {0};

    if (pthread_mutex_trylock(&journal->lock) != 0)
        return;
    uint64_t beats = ++lull->beats;
    pthread_mutex_unlock(&journal->lock);
    /* It looks again, ever more rarely, for files that have been closed. A change holds the names lock until made. */
    if (beats < 2 || beats & (beats - 1) || pthread_rwlock_trywrlock(lull->names) != 0)
        return;
    pthread_rwlock_unlock(lull->names);
    if (!list_writable(lull->members, &inodes) || pthread_mutex_trylock(&journal->lock) != 0)
        return;
    if (lull->beats == beats)
        write_note(journal, &inodes);
    pthread_mutex_unlock(&journal->lock);
}
