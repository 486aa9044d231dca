/* The files and variables by which the view's programs trust the run's certificate authority. */
#pragma once

#include "supervisor/setup/environment.h"
#include "sysemu/view/view.h"

/* The host's bundle of roots, or NULL. */
const char *trust_files_system_bundle(void);

void trust_files_add(struct overlays *overlays, struct environment *environment, const char *ca_pem);
