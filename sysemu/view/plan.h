/* The first half of building a view: the list of what was asked for, with every link resolved. */
#pragma once

#include "sysemu/view/view.h"

/* Of two wishes for one path, the higher rank wins. */
enum rank { RANK_LINK, RANK_SYSTEM, RANK_STANDARD, RANK_WORKSPACE, RANK_READ, RANK_WRITE };

struct wish {
    struct mount mount; /* kind, path, host or target, rule, writable, builtin and toolchain are set */
    enum rank rank;
};

struct plan {
    struct wish *wishes;
    size_t count;
    char *listed; /* the directory that `names` are of, each with its NUL */
    struct text names;
    char *home; /* real */
};

int plan_make(struct plan *plan, const struct policy *policy, const struct view_places *places, struct shield *shield,
              struct error *error);
void plan_free(struct plan *plan);
