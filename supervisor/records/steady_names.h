/* Takes out of a run's paths whatever would change if the same job ran again. */
#pragma once

#include "supervisor/records/log_reader.h"
#include "sysemu/base/map.h"

struct steady_names {
    char *workspace, *run;
    uint8_t *processes;        /* by pid */
    struct map made_by_mktemp; /* last names */
};

void steady_names_free(struct steady_names *names);

/* Must see every event, in order, before its paths are asked about. */
void steady_names_note(struct steady_names *names, const json_t *event);

/* Appends the path without what is sure to be chance: the workspace's place, the run's id, and pids in /proc. */
void steady_path(const struct steady_names *names, const char *path, struct text *out);

/* These go on from there, and take out what only looks like chance: temporary names, and then pids in names. */
void steady_temporaries(const struct steady_names *names, const json_t *event, const char *path, struct text *out);
void steady_pids(const struct steady_names *names, const json_t *event, const char *path, struct text *out);
