/* The unit tests' frame, on top of Check. tests/README shows how to run and add a test.
 *
 * A test registers itself, in a case that has its file's name. Each runs in a process of its own.
 */
#ifndef TASKFARM_UNIT_UNIT_H
#define TASKFARM_UNIT_UNIT_H

#include <check.h>

#include "project/project.h"

/* Defines a test: TEST(what_it_shows) { ... } */
#define TEST(name) TEST_LOOP(name, 1)

/* Defines a test that runs `count` times, with `_i` from 0. */
#define TEST_LOOP(name, count)                                                                     \
    __attribute__((constructor)) static void name##_register(void);                                \
    static void name##_body(int _i CK_ATTRIBUTE_UNUSED);                                           \
    START_TEST(name) {                                                                             \
        name##_body(_i);                                                                           \
    }                                                                                              \
    END_TEST                                                                                       \
    static void name##_register(void) {                                                            \
        unit_register(__FILE__, name, count);                                                      \
    }                                                                                              \
    static void name##_body(int _i CK_ATTRIBUTE_UNUSED)

void unit_register(const char *file, const TTest *test, int count);

/* An empty directory that is removed when the test ends. The same one for the whole test. */
const char *unit_dir(void);
/* Writes a file in that directory. */
void unit_write(const char *name, const char *text);
/* Loads a project in that directory as a run does, or fails the test. The caller destroys it. */
project_t *unit_project(const char *yaml);

#endif
