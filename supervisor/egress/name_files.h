/* The files by which the view's programs find Picket's resolver, and nothing that would lead them past it. */
#pragma once

#include "sysemu/net/network.h"
#include "sysemu/view/view.h"

void name_files_add(struct overlays *overlays, const struct network *network);
