/* The functions of an ELF file, which the supervisor opens when asked. */
#pragma once

#include "supervisor/unwind/memory.h"

struct symbol {
    uint64_t start, size;
    char *name;
};

struct symbols {
    char *path; /* as the guest sees it; empty if the view does not show the file */
    struct symbol *items;
    size_t count;
};

/* It is good until the next call. */
const struct symbols *symbols_of(const struct module *module);

/* `address` is the file's own. NULL if no function covers it. */
const char *symbols_find(const struct symbols *symbols, uint64_t address);
