/* The fields of a line of the log. Each starts with a comma, and an empty one is left out. */
#pragma once

#include "sysemu/base/text.h"

/* A secret reaches the guest only by the user's own hand, and must not go on from there into the log. Call before any
 * thread logs, with the longest value first. It must outlast the log. */
void fields_conceal(const char *value);
void conceal(struct text *text);

void add_number(struct text *line, const char *name, long number);

/* JSON cannot hold bytes that are not UTF-8, so such a string comes a second time, exactly, as NAME_hex. */
void add_string(struct text *line, const char *name, const char *string);

/* `strings` each end in a NUL. */
void add_list(struct text *line, const char *name, const struct text *strings);
