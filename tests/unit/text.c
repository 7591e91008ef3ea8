/* Text from users: decoding, safe display and suggestions. */
#include "util/text.h"

#include "unit.h"
#include "util/decode.h"

/* A literal and its size, which counts the NUL bytes within it. */
#define BYTES(literal) literal, sizeof(literal) - 1

static const struct {
    const char *data;
    size_t size;
    const char *decoded;
} files[] = {
    {BYTES(""), ""},
    {BYTES("Å € 😀\n"), "Å € 😀\n"},
    {BYTES("\xef\xbb\xbfx"), "x"},
    {BYTES("a\r\nb\rc\r"), "a\nb\nc\n"},
    {BYTES("ab\0c"), "ab c"},
    {BYTES("\xc5ngstr\xf6m \x80"), "Ångström €"},
    {BYTES("\xff\xfe\xc5\0\r\0\n\0"), "Å\n"},
    {BYTES("\xfe\xff\0\xc5\0x"), "Åx"},
    {BYTES("x\0y\0"), "xy"},
    {BYTES("\0x\0y"), "xy"},
    {BYTES("x\0y\0\0\xd8z\0"), "xy?z"},
    {BYTES("x\0y\0z"), "xy?"},
};

TEST_LOOP(files_become_utf8_with_newlines, COUNT_OF(files)) {
    decoded_t out = decode(files[_i].data, files[_i].size, NULL);
    ck_assert_str_eq(out.text.data, files[_i].decoded);
    decoded_clear(&out);
}

TEST(what_cannot_be_kept_is_noted_with_its_line_unless_it_is_in_a_comment) {
    decoded_t out = decode(BYTES("ok # \x81\r\na\0b\r\x81\n"), NULL);
    err_t err;
    ck_assert_int_eq(decoded_check(&out, "t", 0, 1, 1, &err), 0);
    ck_assert_int_eq(decoded_check(&out, "t", 0, 1, 9, &err), -1);
    ck_assert_ptr_nonnull(strstr(err.text, "t:2: this line holds a NUL"));
    ck_assert_int_eq(decoded_check(&out, "t", 10, 13, 13, &err), -1);
    ck_assert_ptr_nonnull(
        strstr(err.text, "t:13: this line holds a byte that is not WINDOWS-1252"));
    decoded_clear(&out);
}

static const char *const not_utf8[] = {
    "\x80",             /* a continuation alone */
    "\xe2\x82",         /* cut short */
    "\xe2\x82x",        /* interrupted */
    "\xc0\xaf",         /* overlong */
    "\xe0\x9f\xbf",     /* overlong */
    "\xf0\x8f\xbf\xbf", /* overlong */
    "\xed\xa0\x80",     /* a surrogate */
    "\xf4\x90\x80\x80", /* past U+10FFFF */
};

TEST_LOOP(invalid_sequences_have_no_length, COUNT_OF(not_utf8)) {
    ck_assert_uint_eq(utf8_length(not_utf8[_i], strlen(not_utf8[_i])), 0);
}

TEST(control_characters_do_not_reach_the_terminal) {
    buf_t out = {0};
    text_printable("\x1b[1m \x7f \xc2\x9b \xff é\t\n", &out);
    ck_assert_str_eq(out.data, "?[1m ? ? ? é\t\n");
    buf_free(&out);
}

TEST(trimming_removes_no_break_spaces_too) {
    char padded[] = " \xc2\xa0\tx y\xc2\xa0 \n";
    char blank[] = "  ";
    ck_assert_str_eq(text_trim(padded), "x y");
    ck_assert_str_eq(text_trim(blank), "");
}

TEST(names_are_those_of_c) {
    ck_assert(text_is_name("_d12"));
    ck_assert(!text_is_name("12d"));
    ck_assert(!text_is_name("a.b"));
    ck_assert(!text_is_name(""));
}

TEST(a_near_word_is_suggested_and_otherwise_all_are_listed) {
    static const char *const words[] = {"min", "max", "start", NULL};
    ck_assert_str_eq(text_hint("mni", words).text, "did you mean 'min'?");
    ck_assert_str_eq(text_hint("MAX", words).text, "did you mean 'max'?");
    ck_assert_str_eq(text_hint("stat", words).text, "did you mean 'start'?");
    ck_assert_str_eq(text_hint("low", words).text, "use one of: min, max, start");
    ck_assert_str_eq(text_hint("low", NULL).text, "there are none to choose from");
}
