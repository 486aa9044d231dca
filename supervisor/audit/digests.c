#include "supervisor/audit/digests.h"

#include <stdio.h>
#include <time.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "sysemu/base/files.h"

enum { CHUNK = 64 << 10, LARGEST_PROGRAM = 512 << 20, MOST_KNOWN = 4096 };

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

struct digest digest_program(struct map *known, int fd)
{
    struct stat status = {0};
    fstat(fd, &status);
    int64_t key[] = {status.st_dev, status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};

    const struct digest *found = map_get(known, key, sizeof key);
    if (found)
        return *found;
    struct digest digest = digest_file(fd, &(int64_t){LARGEST_PROGRAM});
    if (known->count == MOST_KNOWN)
        map_clear(known, free);
    /* A file that has just been written could change again within the same tick of its clock. */
    if (status.st_ctim.tv_sec + 2 < time(NULL))
        map_put(known, key, sizeof key, copy_bytes(&digest, sizeof digest));
    return digest;
}
