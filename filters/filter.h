/* The syscall table, compiled to a seccomp program. */
#pragma once

#include <linux/filter.h>

#include "sysemu/base/base.h"

/* Native calls are allowed, and all others go to the supervisor: by notification, or with `use_tracer` the rows that
 * need the guest held go straight to the tracer. That is sound only where guests cannot trace one another.
 * The caller frees `program->filter`. */
int filter_compile(struct sock_fprog *program, bool use_tracer, struct error *error);

/* Its two results, made at build time. */
extern const struct sock_fprog filter_with_tracer, filter_without_tracer;
