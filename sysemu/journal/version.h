/* A version: all that Picket keeps of what one name leads to. Failures are negative errnos. */
#pragma once

#include "sysemu/base/files.h"

struct version {
    struct stat status;     /* its mode is 0 if there is no such name */
    struct text attributes; /* for each: its name, a NUL, a 32-bit length and its value */
    bool in_memory;
    struct text bytes; /* the content if it is in memory, as a link's target always is */
    int fd;            /* otherwise a regular file's, or why it could not be opened */
};

#define VERSION_INIT ((struct version){.fd = -EBADF})
#define AUTO_VERSION __attribute__((cleanup(version_free)))

void version_free(struct version *version);

/* `location` may be O_PATH. A file of the user's own is read whatever its mode. */
int version_of(int location, struct version *version);

/* Appends the first `limit` bytes of the content, or all if there are fewer. */
int version_read(const struct version *version, size_t limit, struct text *out);

/* By their bytes. What cannot be read is like nothing else. */
bool version_same_content(const struct version *a, const struct version *b);

/* In type, permissions and content. A directory may have been unlocked by a tree that was never closed. */
bool version_alike(const struct version *a, const struct version *b);

/* In all that is kept, but for a directory's time. */
bool version_same(const struct version *a, const struct version *b);

static inline bool same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/* Appends those extended attributes that need no privilege to set. */
int attributes_read(int fd, bool is_open, struct text *out);

/* Makes those of open file `fd` the given ones, as far as its file system has any. */
int attributes_write(int fd, const struct text *attributes);

/* Fills empty file `fd`, by a reflink if it can. Holes stay holes. */
int version_copy_content(const struct version *version, int fd);

/* Makes a new name for anything but a directory, and leaves nothing if it fails. The umask must be 0. */
int version_make(const struct version *version, int dir, const char *name);

/* Gives a directory the version's owner, attributes, mode and time. */
int version_dress_directory(const struct version *version, int location);
