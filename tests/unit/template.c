/* Templates of files. Those of shell commands are in shell.c. */
#include "lang/template.h"

#include "unit.h"
#include "util/text.h"

/* x is the number 0.1, and m the text "fast". */
static bool look_up(void *context, const char *name, value_t *value) {
    (void)context;
    if (streq(name, "x"))
        *value = (value_t){.number = 0.1};
    else if (streq(name, "m"))
        *value = (value_t){.text = "fast"};
    else
        return false;
    return true;
}

static template_t *compile(const char *text, arena_t *arena, err_t *err) {
    document_t *document = arena_calloc(arena, 1, sizeof *document);
    *document = (document_t){.name = "t", .text = text};
    location_t start = {.document = document, .line = 1, .column = 1};
    return template_compile(text, strlen(text), start, false, arena, err);
}

static int render(const char *text, buf_t *out, err_t *err) {
    arena_t arena = {0};
    const template_t *template = compile(text, &arena, err);
    int rc = -1;
    if (template)
        rc = template_render(template, look_up, NULL, out, NULL, err);
    arena_clear(&arena);
    return rc;
}

static const struct {
    const char *text, *rendered;
} templates[] = {
    {"", ""},
    {"no { values } here }}\n", "no { values } here }}\n"},
    {"{{ x }} {{ 2 * x + 0.1 }} {{ 6 / 2 }}", "0.1 0.30000000000000004 3"},
    {"{{ x | %8.3f }}|{{ 7 | %03d }}|{{ m | %-5s }}|", "   0.100|007|fast |"},
    {"{{x|%.2e}} {{ x | %4s }} {{ 2^40 | %i }}", "1.00e-01  0.1 1099511627776"},
    {"{{ \"{{\" }} {{{ x }}} {{ '|}}' }}", "{{ {0.1} |}}"},
    {"{{ pi }} {{ log (exp(2)) }} {{ -2^2 }} {{ 0 || 1 }}", "3.141592653589793 2 -4 1"},
    {"{{ m == \"fast\" ? 1 : 2 }}{{ m != 'fast' }}", "10"},
};

TEST_LOOP(values_are_filled_in, COUNT_OF(templates)) {
    buf_t out = {0};
    err_t err;
    ck_assert_msg(render(templates[_i].text, &out, &err) == 0, "%s", err.text);
    ck_assert_str_eq(buf_text(&out), templates[_i].rendered);
    buf_free(&out);
}

static const struct {
    const char *text, *error;
} mistakes[] = {
    {"a\nb {{ x\n}}", "t:2:3: this {{ is not closed on its line"},
    {"{{ x }} {{ }}", "t:1:12: the expression is empty"},
    {"{{ x | f }}", "t:1:6: 'f' is not a format"},
    {"{{ x | %n }}", "t:1:6: '%n' is not a format"},
    {"{{ x | %f%f }}", "t:1:6: '%f%f' is not a format"},
    {"{{ x | %1000f }}", "t:1:6: '%1000f' is not a format"},
    {"{{ x | %.100f }}", "t:1:6: '%.100f' is not a format"},
    {"{{ x | %d }}", "{{ x }} is 0.1, but %d prints whole numbers"},
    {"{{ m | %f }}", "{{ m }} is the text 'fast', which a number's format cannot print"},
    {"{{ x / 0 }}", "{{ x / 0 }} is not a finite number"},
    {"{{ y }}", "'y' has no value"},
};

TEST_LOOP(mistakes_are_explained, COUNT_OF(mistakes)) {
    buf_t out = {0};
    err_t err;
    ck_assert_int_eq(render(mistakes[_i].text, &out, &err), -1);
    ck_assert_msg(starts_with(err.text, mistakes[_i].error), "%s", err.text);
    buf_free(&out);
}

TEST(an_error_shows_its_line_with_a_caret_counted_in_characters) {
    buf_t out = {0};
    err_t err;
    ck_assert_int_eq(render("first\nÅ\t{{ x ** 2 }}\nlast", &out, &err), -1);
    ck_assert_str_eq(err.text, "t:2:8: write ^ for a power\n"
                               "    Å {{ x ** 2 }}\n"
                               "           ^");
    buf_free(&out);
}

TEST(a_template_lists_its_expressions) {
    arena_t arena = {0};
    buf_t outline = {0};
    err_t err;
    const template_t *template = compile("a={{ x }}, b={{ 2 * x | %g }}.", &arena, &err);
    ck_assert_int_eq(template_expr_count(template), 2);
    ck_assert_str_eq(expr_text(template_expr(template, 1)), "2 * x");

    template_outline(template, expr_text, &outline);
    ck_assert_str_eq(outline.data, "a=x, b=2 * x.");
    buf_free(&outline);
    arena_clear(&arena);
}
