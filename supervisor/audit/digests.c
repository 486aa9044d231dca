#include "supervisor/audit/digests.h"

#include <stdio.h>
#include <time.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "supervisor/audit/digest_store.h"
#include "sysemu/base/files.h"

enum { CHUNK = 64 << 10, LARGE_PROGRAM = 1 << 20, LARGEST_PROGRAM = 512 << 20, MOST_KNOWN = 4096 };

struct digest digest_file(int fd, int64_t *budget)
{
    struct digest digest = {""};
    struct stat status;
    XXH3_state_t state;
    char bytes[CHUNK];
    long got = 1;

    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size > *budget)
        return digest;
    *budget -= status.st_size;
    AUTO_CLOSE int file = reopen(fd, O_RDONLY | O_NONBLOCK);
    XXH3_128bits_reset(&state);
    while (digest.size < status.st_size && (got = read(file, bytes, sizeof bytes)) > 0) {
        XXH3_128bits_update(&state, bytes, got);
        digest.size += got;
    }
    XXH128_hash_t hash = XXH3_128bits_digest(&state);
    if (file >= 0 && got >= 0)
        snprintf(digest.string, sizeof digest.string, "xxh128:%016llx%016llx", (unsigned long long)hash.high64,
                 (unsigned long long)hash.low64);
    return digest;
}

struct digest digest_program(struct programs *programs, int fd)
{
    struct stat status = {0};
    struct digest digest;

    fstat(fd, &status);
    struct edition edition = edition_of(&status);
    const struct digest *found = map_get(&programs->known, &edition, sizeof edition);
    if (found)
        return *found;
    bool large = status.st_size >= LARGE_PROGRAM,
         stored = large && digest_store_get(programs->store, &edition, &digest);
    /* A file that has just been written could change again within the same tick of its clock. */
    bool settled = status.st_ctim.tv_sec + 2 < time(NULL);
    if (!stored)
        digest = digest_file(fd, &(int64_t){LARGEST_PROGRAM});
    if (settled && large && !stored && digest.string[0])
        digest_store_put(programs->store, &edition, &digest);
    if (programs->known.count == MOST_KNOWN)
        map_clear(&programs->known, free);
    if (settled)
        map_put(&programs->known, &edition, sizeof edition, copy_bytes(&digest, sizeof digest));
    return digest;
}
