/* What a run was denied, as the settings that would have allowed it. Their values are the guest's, and unchecked. */
#pragma once

#include "supervisor/records/log_reader.h"
#include "sysemu/base/map.h"
#include "sysemu/policy/policy.h"

struct wish {
    bool made_own; /* the run went on to make this path in its private directories */
};

struct wish_list {
    struct map values; /* to struct wish */
    size_t bytes;
};

struct wishes {
    char *run, *workspace;
    struct wish_list by_key[KEY_COUNT];
    struct wish_list hopeless; /* a sentence for each denial that no setting lifts */
    size_t dropped;            /* denials that a full list had no room for */
};

void wishes_free(struct wishes *wishes);

/* An event_visitor. */
void wishes_note(void *context, const json_t *event);
