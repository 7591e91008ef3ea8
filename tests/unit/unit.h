/* Each file adds its tests to a case of its own. */
#ifndef TASKFARM_UNIT_UNIT_H
#define TASKFARM_UNIT_UNIT_H

#include <check.h>

void data_tests(TCase *tests);
void sched_tests(TCase *tests);
void tree_tests(TCase *tests);

#endif
