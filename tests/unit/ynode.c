/* YAML as a tree of nodes, and --set. */
#include "lang/ynode.h"

#include <stdlib.h>

#include "unit.h"
#include "util/text.h"

static ynode_t *parse(const char *yaml, arena_t *arena, err_t *err) {
    document_t *document = arena_calloc(arena, 1, sizeof *document);
    *document = (document_t){.name = "y", .text = yaml};
    return ynode_parse(document, arena, err);
}

static void assert_json(const ynode_t *node, const char *expected) {
    buf_t json = {0};
    ynode_json(node, &json);
    ck_assert_str_eq(json.data, expected);
    buf_free(&json);
}

static const struct {
    const char *yaml, *json;
} documents[] = {
    {"", "null"},
    {"a: [1.50, x, true, ~]\nb:", "{'a':[1.5,'x',true,null],'b':null}"},
    {"['1', \"true\", 'null', !!str 2]", "['1','true','null','2']"},
    {"[007, 3d10, 12345678901234567891]", "['007','3d10','12345678901234567891']"},
    {"[10000000000000000000]", "[1e+19]"},
    {"[&a 1, *a, &a 2, *a]", "[1,1,2,2]"},
    {"[&a {x: 1, y: 1}, {<<: *a, x: 2}]", "[{'x':1,'y':1},{'x':2,'y':1}]"},
    {"{<<: [{x: 1}, {x: 2, y: 2}]}", "{'x':1,'y':2}"},
    {"{'<<': 1}", "{'<<':1}"},
    {"---\n---\na: 1\n---\n", "{'a':1}"},
};

/* The tables write JSON with single quotes, which need no escapes in C. */
static void assert_json_like(const ynode_t *node, const char *single_quoted) {
    char *expected = xstrdup(single_quoted);
    for (char *p = expected; *p; p++) {
        if (*p == '\'')
            *p = '"';
    }
    assert_json(node, expected);
    free(expected);
}

TEST_LOOP(documents_become_trees, COUNT_OF(documents)) {
    arena_t arena = {0};
    err_t err;
    const ynode_t *root = parse(documents[_i].yaml, &arena, &err);
    ck_assert_msg(root, "%s", err.text);
    assert_json_like(root, documents[_i].json);
    arena_clear(&arena);
}

static const struct {
    const char *yaml, *error;
} mistakes[] = {
    {"a: 1\nb: 2\na: 3", "y:3:1: 'a' is repeated; it is on line 1 already"},
    {"a: 1\n---\nb: 2", "y:2:1: a second document starts here"},
    {"a:\n\tb: 1", "y:2:1: this line is indented with a tab"},
    {"a: b: c", "y:1:5: unexpected ':'"},
    {"a: {{ x }}", "y:1:4: a value that holds {{ }} must be in quotes"},
    {"a: [run, x{{ x }}]", "a value that holds {{ }} must be in quotes"},
    {"a: \"\\d\"", "inside double quotes write \\\\ for a backslash"},
    {"a: \"\\0\"", "y:1:4: a NUL character cannot be used"},
    {"a: 1\nb: \001", "y:2:4: control characters are not allowed; remove this character"},
    {"a: !b c", "y:1:4: YAML reads !b as a tag"},
    {"a: &a [*a]", "y:1:8: *a names no finished anchor"},
    {"<<: 1", "y:1:5: << merges maps"},
    {"a: [1,\n  2", "that starts on line 1"},
    {"[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]", "limit of 32 levels"},
    {"- &a [1, 1, 1, 1, 1, 1, 1, 1, 1, 1]\n"
     "- &b [*a, *a, *a, *a, *a, *a, *a, *a, *a, *a]\n"
     "- &c [*b, *b, *b, *b, *b, *b, *b, *b, *b, *b]\n"
     "- &d [*c, *c, *c, *c, *c, *c, *c, *c, *c, *c]\n"
     "- &e [*d, *d, *d, *d, *d, *d, *d, *d, *d, *d]\n"
     "- &f [*e, *e, *e, *e, *e, *e, *e, *e, *e, *e]\n",
     "with its aliases expanded, the project is past the limit"},
};

TEST_LOOP(mistakes_are_explained, COUNT_OF(mistakes)) {
    arena_t arena = {0};
    err_t err;
    ck_assert_ptr_null(parse(mistakes[_i].yaml, &arena, &err));
    ck_assert_msg(strstr(err.text, mistakes[_i].error), "%s", err.text);
    arena_clear(&arena);
}

TEST(nodes_know_their_locations) {
    arena_t arena = {0};
    err_t err;
    const ynode_t *root = parse("empty:\nouter:\n  inner:   5\n", &arena, &err);
    const ynode_t *inner = ynode_get(ynode_get(root, "outer"), "inner");
    ck_assert_int_eq(inner->key_location.column, 3);
    ck_assert_int_eq(inner->location.line, 3);
    ck_assert_int_eq(inner->location.column, 12);
    arena_clear(&arena);
}

TEST(an_empty_entry_counts_as_missing) {
    arena_t arena = {0};
    err_t err;
    const ynode_t *root = parse("empty:", &arena, &err);
    ck_assert_ptr_null(ynode_get(root, "empty"));
    ck_assert_ptr_nonnull(ynode_find(root, "empty"));
    arena_clear(&arena);
}

static const char project[] = "{a: &a {b: 1}, l: [*a, {name: n}]}";

static const struct {
    const char *assignment, *json;
} overrides[] = {
    {"a.b=2", "{'a':{'b':2},'l':[{'b':1},{'name':'n'}]}"},
    {"a=[x=y, '3']", "{'a':['x=y','3'],'l':[{'b':1},{'name':'n'}]}"},
    {"a=", "{'a':null,'l':[{'b':1},{'name':'n'}]}"},
    {"l.0.b=2", "{'a':{'b':1},'l':[{'b':2},{'name':'n'}]}"},
    {"l.n.c=2", "{'a':{'b':1},'l':[{'b':1},{'name':'n','c':2}]}"},
    {"c.d=2", "{'a':{'b':1},'l':[{'b':1},{'name':'n'}],'c':{'d':2}}"},
};

TEST_LOOP(set_changes_one_node, COUNT_OF(overrides)) {
    arena_t arena = {0};
    err_t err;
    ynode_t *root = parse(project, &arena, &err);
    int rc = ynode_override(root, overrides[_i].assignment, &arena, &err);
    ck_assert_msg(rc == 0, "%s", err.text);
    assert_json_like(root, overrides[_i].json);
    arena_clear(&arena);
}

static const struct {
    const char *assignment, *error;
} bad_overrides[] = {
    {"a", "--set:1:1: write --set KEY=VALUE"},
    {"=1", "--set:1:1: write --set KEY=VALUE"},
    {"l.2=1", "--set:1:3: the list has no entry '2'"},
    {"l.-1=1", "--set:1:3: the list has no entry '-1'"},
    {"l.other=1", "--set:1:3: the list has no entry 'other'"},
    {"a.b.c=1", "--set:1:5: 'c' cannot be set inside a plain value"},
    {"a.b=*x", "--set:1:5: *x names no finished anchor"},
};

TEST_LOOP(a_bad_set_is_explained, COUNT_OF(bad_overrides)) {
    arena_t arena = {0};
    err_t err;
    ynode_t *root = parse(project, &arena, &err);
    ck_assert_int_eq(ynode_override(root, bad_overrides[_i].assignment, &arena, &err), -1);
    ck_assert_msg(starts_with(err.text, bad_overrides[_i].error), "%s", err.text);
    arena_clear(&arena);
}

TEST(a_later_error_in_a_set_value_shows_the_whole_assignment) {
    arena_t arena = {0};
    err_t err;
    ynode_t *root = parse(project, &arena, &err);
    ck_assert_int_eq(ynode_override(root, "a=wrong", &arena, &err), 0);
    location_error(ynode_get(root, "a")->location, &err, "no");
    ck_assert_str_eq(err.text, "--set:1:3: no\n    a=wrong\n      ^");
    arena_clear(&arena);
}
