#include "supervisor/trap/arena.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include "sysemu/base/procfs.h"

enum { ALIGNMENT = 16 };

/* A removed segment can still be attached, and goes when its last user does. */
static int create(size_t size, int *id, char **own)
{
    *id = shmget(IPC_PRIVATE, size, 0600 | SHM_NORESERVE);
    *own = *id < 0 ? MAP_FAILED : shmat(*id, NULL, 0);
    int result = *own == MAP_FAILED ? or_errno(-1) : 0;
    shmctl(*id, IPC_RMID, NULL);
    return result;
}

int arena_init(struct arena *arena, struct error *error)
{
    int result = create(PINNED_SIZE, &arena->pinned_id, &arena->pinned);
    if (result == 0)
        result = create(SCRATCH_SIZE, &arena->scratch_id, &arena->scratch);
    if (result < 0)
        return FAIL(error, "cannot make System V shared memory: %s", strerror(-result));

    void *probe = shmat(arena->pinned_id, (void *)PINNED_ADDRESS, SHM_RDONLY);
    if (probe == MAP_FAILED)
        return FAIL(error, "cannot map memory at %#x: %s; vm.mmap_min_addr must be at most %d", PINNED_ADDRESS,
                    strerror(errno), PINNED_ADDRESS);
    shmdt(probe);
    return 0;
}

void arena_free(struct arena *arena)
{
    free(arena->pins);
}

uint64_t arena_pin(struct arena *arena, const void *bytes, size_t length)
{
    size_t size = (length + ALIGNMENT) & ~(size_t)(ALIGNMENT - 1), offset = 0, index = 0;

    for (; index < arena->count && arena->pins[index].offset - offset < size; index++)
        offset = arena->pins[index].offset + arena->pins[index].size;
    if (size > PINNED_SIZE - offset)
        return 0;
    (void)APPEND(arena->pins, arena->count);
    memmove(&arena->pins[index + 1], &arena->pins[index], (arena->count - 1 - index) * sizeof *arena->pins);
    arena->pins[index] = (struct pin){offset, size};
    memcpy(arena->pinned + offset, bytes, length);
    return PINNED_ADDRESS + offset;
}

void arena_unpin(struct arena *arena, uint64_t address)
{
    FOR_EACH(pin, arena->pins, arena->count) {
        if (pin->offset == address - PINNED_ADDRESS) {
            arena->count--;
            memmove(pin, pin + 1, (arena->pins + arena->count - pin) * sizeof *pin);
            return;
        }
    }
}

/* Few mappings lie lower, if any. A segment's inode number is its id. */
bool arena_is_attached(const struct arena *arena, pid_t tid)
{
    AUTO_FREE char *line = NULL;
    char start[64], id[16];
    size_t room = 0;
    bool found = false;

    FILE *maps = fopen(proc_path(tid, "maps").string, "re");
    if (!maps)
        return false;
    setvbuf(maps, (char[128]){0}, _IOFBF, 128); /* the kernel then formats only the lines that are read */
    while (!found && getline(&line, &room, maps) > 0)
        found = strtoull(line, NULL, 16) >= PINNED_ADDRESS;
    fclose(maps);
    if (!found)
        return false;
    snprintf(start, sizeof start, "%08x-%08x r--s 00000000 ", PINNED_ADDRESS, PINNED_ADDRESS + PINNED_SIZE);
    snprintf(id, sizeof id, " %d ", arena->pinned_id);
    const char *name = strchr(line, '/'), *inode = starts_with(line, start) ? strchr(line + strlen(start), ' ') : NULL;
    return inode && starts_with(inode, id) && name && equal(name, "/SYSV00000000 (deleted)\n");
}
