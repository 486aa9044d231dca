#include "supervisor/recovery/last_word.h"

#include <time.h>

/* A pulse may come late, and guests outlive their supervisor by a moment. */
enum { GRACE_NS = 3 * PULSE_MS * 1000000, LULL_LIMIT = 64 << 20 };

static int64_t in_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static void read_lull(const struct ledger *ledger, struct last_word *word)
{
    AUTO_TEXT struct text note = {0};
    struct record record;

    if (read_file(ledger->dir, LULL_FILE, LULL_LIMIT, &note) < 0 || record_decode(note.data, note.length, &record) <= 0)
        return;
    word->lull_ns = in_ns((struct timespec){record.head.seconds, record.head.nanoseconds});
    for (size_t at = 0; at + sizeof(uint64_t) <= record.head.data_length; at += sizeof(uint64_t))
        map_put(&word->open, record.data + at, sizeof(uint64_t), (void *)ledger);
}

struct last_word last_word_of(const struct ledger *ledger)
{
    struct last_word word = {in_ns(ledger->last_pulse) + GRACE_NS};
    struct timespec now;

    read_lull(ledger, &word);
    clock_gettime(CLOCK_REALTIME, &now);
    if (word.dead_by_ns > in_ns(now))
        usleep(smaller(word.dead_by_ns - in_ns(now), GRACE_NS) / 1000);
    return word;
}

void last_word_free(struct last_word *word)
{
    map_clear(&word->open, NULL);
}

bool last_word_precedes(const struct last_word *word, const struct stat *file)
{
    uint64_t inode = file->st_ino;
    bool closed = word->lull_ns && !map_get(&word->open, &inode, sizeof inode);
    int64_t limit = closed ? word->lull_ns : word->dead_by_ns;
    /* Picket has to unlock an unreadable file to look at it, perhaps by another name, and that moves its ctime. */
    return in_ns(file->st_ctim) > limit && (file->st_mode & S_IRUSR || in_ns(file->st_mtim) > limit);
}
