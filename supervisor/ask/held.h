/* The operator's side: the calls that this user's runs on this host are holding. */
#pragma once

#include "supervisor/setup/user.h"

struct held {
    char id[9];
    char *run, *desk, *workspace, *deed, *subject, *exe;
    pid_t pid;
    int seconds_left;
};

struct held_list {
    struct held *items;
    size_t count;
    size_t runs; /* that ask, whether or not they hold anything now */
};

#define AUTO_HELD __attribute__((cleanup(held_free)))

void held_free(struct held_list *list);

/* `run` is an id or a name, or NULL for all. */
struct held_list held_find(const struct user *user, const char *run);

/* Returns a connection to its run, or -1. If that is closed before the call is answered, the answer is no. */
int held_take_up(const struct user *user, const struct held *held);

/* False if it is no longer held. */
bool held_answer(const struct user *user, const struct held *held, bool yes, bool always);
