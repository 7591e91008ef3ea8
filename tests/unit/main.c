#include "unit.h"

static void add(Suite *suite, const char *name, void (*fill)(TCase *)) {
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, 120);
    fill(tests);
    suite_add_tcase(suite, tests);
}

int main(void) {
    Suite *suite = suite_create("unit");
    add(suite, "data", data_tests);
    add(suite, "sched", sched_tests);
    add(suite, "tree", tree_tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}
