/* Walking the members of a flat JSON object. */
#include "report/member.h"
#include "unit.h"

static void assert_next(member_t *member, const char *name, const char *value) {
    ck_assert(member_next(member));
    ck_assert_uint_eq(member->name_size, strlen(name));
    ck_assert_mem_eq(member->name, name, strlen(name));
    ck_assert_uint_eq(member->value_size, strlen(value));
    ck_assert_mem_eq(member->value, value, strlen(value));
}

TEST(members_come_in_order) {
    member_t member = {.next = "{\"a\":-1.5e3,\"b\":\"text\",\"c\":null}"};
    assert_next(&member, "a", "-1.5e3");
    assert_next(&member, "b", "\"text\"");
    assert_next(&member, "c", "null");
    ck_assert(!member_next(&member));
}

TEST(punctuation_in_a_string_ends_nothing) {
    member_t member = {.next = "{\"a\\\":\":\",}\\\"\",\"b\":\"\\\\\"}"};
    assert_next(&member, "a\\\":", "\",}\\\"\"");
    assert_next(&member, "b", "\"\\\\\"");
    ck_assert(!member_next(&member));
}

static const char *const without_members[] = {"", "{", "{}", "null", "{\"a", "{\"a\"", "{\"a\\"};

TEST_LOOP(an_empty_or_cut_object_has_no_members, COUNT_OF(without_members)) {
    member_t member = {.next = without_members[_i]};
    ck_assert(!member_next(&member));
}

TEST(a_name_matches_only_as_a_whole) {
    member_t member = {.next = "{\"ab\":1}"};
    ck_assert(member_next(&member));
    ck_assert(member_is_named(&member, "ab"));
    ck_assert(!member_is_named(&member, "a"));
    ck_assert(!member_is_named(&member, "abc"));
}

TEST(unquoting_resolves_escapes) {
    member_t member = {.next = "{\"a\":\"x\\n\\u00e9\",\"b\":1}"};
    buf_t text = {0};
    ck_assert(member_next(&member));
    member_unquote(member.value, member.value_size, &text);
    ck_assert_str_eq(buf_text(&text), "x\n\xc3\xa9");
    buf_free(&text);
}
