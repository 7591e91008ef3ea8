/* The ids of tasks, and their seeds. */
#include "data/id.h"

#include "unit.h"

static task_id_t id_of(const char *text) {
    task_id_t id;
    ck_assert(id_parse(text, &id));
    return id;
}

TEST(an_id_reads_back) {
    task_id_t id = id_of("3_0_1_-1_2");
    ck_assert_int_eq(id.at[LEVEL_MODEL], 3);
    ck_assert_int_eq(id.at[LEVEL_EMITTER], ID_ALL);
    ck_assert_str_eq(id_text(id).text, "3_0_1_-1_2");
}

static const char *const non_ids[] = {"", "3", "3_0_1_0", "3_0_1_0_2_", "3_0__0_2", "3_0_-2_0_2"};

TEST_LOOP(other_text_is_no_id, COUNT_OF(non_ids)) {
    task_id_t id;
    ck_assert(!id_parse(non_ids[_i], &id));
}

TEST(a_parent_stands_for_all_below_it) {
    task_id_t parent = id_parent(id_of("3_4_1_0_2"), LEVEL_SCAN);
    ck_assert_str_eq(id_text(parent).text, "3_4_-1_-1_-1");
}

TEST(ids_are_ordered_as_the_tree_is) {
    ck_assert_int_lt(id_compare(id_of("2_9_9_9_9"), id_of("10_0_0_0_0")), 0);
    ck_assert_int_gt(id_compare(id_of("2_0_0_0_0"), id_of("2_-1_-1_-1_-1")), 0);
    ck_assert_int_eq(id_compare(id_of("2_0_1_0_0"), id_of("2_0_1_0_0")), 0);
}

/* Users' results depend on these. */
TEST(seeds_never_change) {
    ck_assert_int_eq(id_seed(id_of("0_0_0_0_0"), 0), 859481661);
    ck_assert_int_eq(id_seed(id_of("3_0_1_0_2"), 0), 374104508);
    ck_assert_int_eq(id_seed(id_of("3_0_1_0_2"), 42), 296543495);
    ck_assert_int_eq(id_seed(id_of("3_-1_-1_-1_-1"), 42), 254222683);
}
