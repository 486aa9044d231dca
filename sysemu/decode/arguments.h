/* A call's arguments as text, by the letters in its row. This reads the guest's memory apart from any handler, so it is
 * for the log and for fault injection, never for a verdict. */
#pragma once

#include "sysemu/call.h"

/* Fills in the event's `arguments`. */
void arguments_describe(struct call *call);

/* If the argument is a path or a descriptor: the absolute path that it spells in the view, with no link followed. */
bool argument_path(struct call *call, size_t index, struct text *path);
