/* What one of two compared runs did: from its events to facts. */
#pragma once

#include "supervisor/records/facts.h"
#include "supervisor/records/steady_names.h"

struct conduct {
    struct facts *facts;
    int side;
    struct steady_names names;
    char *level; /* NULL if the log does not say */
    bool ended;
    int status;
};

void conduct_free(struct conduct *conduct);

/* An event_visitor. */
void conduct_note(void *context, const json_t *event);

/* Whether the run's level had it log this. */
bool conduct_covers(const struct conduct *conduct, enum topic topic);
