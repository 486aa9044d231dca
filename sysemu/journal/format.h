/* A journal on disk, as docs/recovery.md describes it. Later versions of Picket must read this one. */
#pragma once

#include <sys/stat.h>

#include "sysemu/base/text.h"

#define JOURNAL_DIRECTORY "undo" /* in the run's own */
#define JOURNAL_FILE "journal"
#define LULL_FILE "lull"
#define JOURNAL_MAGIC "picket journal "
#define JOURNAL_HEADER JOURNAL_MAGIC "1\n"

/* While a run lives, its journal's time of modification is renewed this often. */
enum { PULSE_MS = 50 };

/* Where the journal has a path's old content. */
enum source {
    SOURCE_NONE,
    SOURCE_INLINE, /* at offset `where` of the journal */
    SOURCE_COPY,   /* in the file whose name is the number `where` */
    SOURCE_LINK,   /* the same, but that is the very file, and may have other names */
    MARK_HIDDEN,   /* no source: besides its own record, a path has this if a hidden file moved from or to it */
};

struct record_head {
    uint32_t head_check, body_check;
    uint32_t path_length, attributes_length, data_length; /* the three follow, and the path's NUL counts */
    uint32_t kind;
    uint32_t mode, uid, gid, links;
    int64_t size, seconds, nanoseconds;
    uint64_t where;
};

_Static_assert(sizeof(struct record_head) == 72 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the format's layout");

struct record {
    struct record_head head;
    const char *path, *attributes, *data;
};

struct record record_of(const char *path, const struct stat *status);

/* Appends it, with its checks. */
void record_encode(const struct record *record, struct text *out);

/* Returns its length, 0 if `bytes` end before it does, or -EBADMSG. The record points into `bytes`. */
long record_decode(const char *bytes, size_t length, struct record *record);

struct content_name {
    char string[24];
};
struct content_name content_name(uint64_t number);
