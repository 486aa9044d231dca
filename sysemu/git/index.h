/* Git's index, versions 2 to 4. The file may be hostile. */
#pragma once

#include <sys/stat.h>

#include "sysemu/base/text.h"

struct git_index_entry {
    struct stat status; /* the fields that git records */
    unsigned char digest[32];
    size_t digest_size; /* 20 for SHA-1, 32 for SHA-256 */
    uint32_t flags;     /* the merge stage, skip-worktree and the like */
};

typedef void git_index_visitor(void *context, const char *path, const struct git_index_entry *entry);

/* Visits each entry. Returns false, having visited none, if the bytes are not an index. */
bool git_index_read(const struct text *file, git_index_visitor *visit, void *context);

/* Appends a SHA-256 of what is staged, leaving out the times and inode numbers that `git status` refreshes. False if
 * the bytes are not an index, or are only a part of one. */
bool git_index_digest(const struct text *file, struct text *out);

/* Whether the file or link behind O_PATH descriptor `fd` holds what the entry names. */
bool git_index_matches(const struct git_index_entry *entry, int fd, const struct stat *status);
