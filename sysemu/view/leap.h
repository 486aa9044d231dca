/* Passing many names with one openat2, which follows no link and enters no other file system. Where anything on the way
 * needs a closer look, a leap is not made, and the resolver takes the names one by one. */
#pragma once

#include "sysemu/view/place.h"

struct leap {
    int fd; /* O_PATH; or a negative errno, of which only -ENOENT is a verdict */
    struct text names;
    const char *rest; /* of the path */
    int depth;        /* gained */
    bool climbed;     /* through ".." */
};

#define AUTO_LEAP __attribute__((cleanup(leap_free)))

void leap_free(struct leap *leap);

/* From directory `at`, which is left as it is, through the plain directories at the start of `path`. With `whole`, to
 * its last name as well, or not at all; that is not followed if it is a link. False if no leap could be tried. */
bool leap_try(const struct view *view, struct place *at, const char *path, bool whole, struct leap *leap);
