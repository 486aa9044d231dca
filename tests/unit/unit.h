/* Tests enlist themselves. Each runs in a process of its own, and starts in an empty temporary tree. */
#pragma once

#include <check.h>

#include "tests/unit/scene.h"

void enlist(const char *file, const TTest *test, int rows);

#define ENLISTED(name, rows, call)                                                                                     \
    START_TEST(name)                                                                                                   \
    {                                                                                                                  \
        call;                                                                                                          \
    }                                                                                                                  \
    END_TEST                                                                                                           \
    __attribute__((constructor)) static void name##_enlist(void)                                                       \
    {                                                                                                                  \
        enlist(__FILE__, name, rows);                                                                                  \
    }

#define TEST(name)                                                                                                     \
    static void name##_body(void);                                                                                     \
    ENLISTED(name, 1, name##_body())                                                                                   \
    static void name##_body(void)

/* Runs once for each element of `rows`, which the body sees through `row`. A failure gives the element's index. */
#define TEST_EACH(name, rows)                                                                                          \
    static void name##_body(__typeof__((rows)[0]) *row);                                                               \
    ENLISTED(name, ARRAY_LEN(rows), name##_body(&(rows)[_i]))                                                          \
    static void name##_body(__typeof__((rows)[0]) *row)

#define ASSERT_HAS(string, part) ck_assert_msg(strstr((string), (part)), "'%s' lacks '%s'", (string), (part))

/* Compares with `expected`, in which "$" is the tree. */
#define ASSERT_EXPANDED(string, expected)                                                                              \
    do {                                                                                                               \
        AUTO_FREE char *expanded = tree_expand(expected);                                                              \
        ck_assert_str_eq((string), expanded);                                                                          \
    } while (0)

/* Makes file modes bind this process, even if it is root's. */
void obey_modes(void);

/* Runs a shell script in the working directory, where git reads no configuration of the host's. It must succeed. */
void run_script(const char *script);

/* The same numbers in every run. */
uint64_t seeded_random(void);
