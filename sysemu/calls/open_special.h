/* Opening what is not a plain file or directory of the view: FIFOs, devices, and what /proc/self/fd leads to. */
#pragma once

#include <fcntl.h>

#include "sysemu/call.h"

static inline bool opens_to_write(int flags)
{
    return (flags & O_ACCMODE) != O_RDONLY || flags & O_TRUNC;
}

long open_special(struct call *call, const struct place *place, int flags);
