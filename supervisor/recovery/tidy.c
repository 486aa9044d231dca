#include "supervisor/recovery/tidy.h"

#include <stdio.h>
#include <sys/statvfs.h>

#include "sysemu/base/map.h"

/* Renaming a data set must neither keep the user waiting nor fill the disk. */
static const int64_t copy_budget = 2LL << 30;

static bool has_file(const struct ledger_entry *entry)
{
    return has_changed(entry) && (entry->before.head.kind == SOURCE_COPY || entry->before.head.kind == SOURCE_LINK);
}

/* A file that was opened for writing and never written, such as a database, need not be kept twice. */
static void drop_unneeded(const struct ledger *ledger)
{
    AUTO_DIR DIR *listing = open_listing(ledger->dir, ".");
    struct map needed = {0};

    FOR_EACH(entry, ledger->entries, ledger->count)
        if (has_file(entry))
            map_put(&needed, &entry->before.head.where, sizeof(uint64_t), entry);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        uint64_t number = strtoull(entry->d_name, NULL, 10);
        if (number && !map_get(&needed, &number, sizeof number))
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
    map_clear(&needed, NULL);
}

static int64_t half_the_room(int dir)
{
    struct statvfs disk;
    return fstatvfs(dir, &disk) < 0 ? 0 : disk.f_bavail * disk.f_frsize / 2;
}

/* A file that was moved lives on under its new name, and an edit there would change what is saved. */
static void detach(const struct ledger *ledger, const struct ledger_entry *entry, int64_t *budget)
{
    static const char spare[] = "spare";
    struct content_name name = content_name(entry->before.head.where);
    AUTO_VERSION struct version saved = VERSION_INIT;
    struct stat status;

    if (fstatat(ledger->dir, name.string, &status, AT_SYMLINK_NOFOLLOW) < 0 || status.st_nlink < 2 ||
        status.st_blocks * S_BLKSIZE > *budget || ledger_original(ledger, entry, &saved) < 0)
        return;
    *budget -= status.st_blocks * S_BLKSIZE;
    unlinkat(ledger->dir, spare, 0);
    if (version_make(&saved, ledger->dir, spare) == 0)
        renameat(ledger->dir, spare, ledger->dir, name.string);
}

void tidy_saved_files(const struct ledger *ledger)
{
    drop_unneeded(ledger);
    int64_t budget = smaller(copy_budget, half_the_room(ledger->dir));
    FOR_EACH(entry, ledger->entries, ledger->count) {
        const struct record_head *head = &entry->before.head;
        /* Only the very file can bring back its other names, or another user's ownership. */
        if (has_changed(entry) && head->kind == SOURCE_LINK && head->links == 1 && head->uid == geteuid())
            detach(ledger, entry, &budget);
    }
}
