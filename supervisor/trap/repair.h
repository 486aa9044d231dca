/* Undoing the interruptions that only supervision causes. */
#pragma once

#include "filters/filter.h"
#include "supervisor/trap/tasks.h"

/* Call when the thread has stopped on its way to a signal. */
void repair_interrupted_call(const struct task *task, enum trap trap);
