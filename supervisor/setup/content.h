/* files.content: read-only files whose text a profile gives. */
#pragma once

#include "sysemu/view/view.h"

/* Fails if the view could not have this file at its path. */
int content_check(const struct policy *policy, const char *workspace, const struct setting *file, struct error *error);

void content_add(struct overlays *overlays, const struct policy *policy);
