#include "identity/reads.h"

#include <inttypes.h>
#include <stdlib.h>

#include "util/percent.h"
#include "util/text.h"

enum { HEXADECIMAL = 16 };

static const char *const kind_names[READ_KINDS + 1] = {
    [READ_FILE] = "file",         [READ_CONTENTS] = "contents",   [READ_NEARBY] = "nearby",
    [READ_LISTING] = "listing",   [READ_VARIABLE] = "variable",   [READ_STATE] = "state",
    [READ_LIVE_STATE] = "live",   [READ_OWN_ID] = "id",           [READ_GAVE_UP] = "gave-up",
    [READ_INCLUDES] = "includes", [READ_SAMPLED] = "sampled",     [READ_UNKNOWN] = "unknown",
    [READ_WRITTEN] = "written",   [READ_UNSEEN] = "unseen",       [READ_ELSEWHERE] = "elsewhere",
    [READ_RECENT] = "recent",     [READ_CONTINUED] = "continued", [READ_CLASH] = "clash",
    [READ_OWN_WRITING] = "own",
};

/* A list travels in JSON, and a file's name need not be UTF-8. */
static bool is_unfit(unsigned char byte) {
    return byte < ' ' || byte > '~';
}

static void add_field(buf_t *list, const char *text) {
    buf_putc(list, '\t');
    percent_encode(text, is_unfit, list);
}

void reads_add(buf_t *list, const read_t *item) {
    buf_puts(list, kind_names[item->kind]);
    add_field(list, item->name ? item->name : "");
    add_field(list, hash_is_zero(item->state.hash) ? "" : hash_text(item->state.hash).text);
    buf_printf(list, "\t%" PRIx64, item->state.stamp);
    for (int i = 0; i < item->found.count; i++)
        add_field(list, item->found.items[i]);
    buf_putc(list, '\n');
}

enum { FIELD_KIND, FIELD_NAME, FIELD_HASH, FIELD_STAMP, FIXED_FIELDS };

static void visit_line(char *line, read_fn *visit, void *context) {
    strings_t fields = {0};
    while (line)
        strings_push(&fields, percent_decode(strsep(&line, "\t")));
    int kind = fields.count < FIXED_FIELDS ? -1 : text_index(fields.items[FIELD_KIND], kind_names);
    if (kind >= 0) {
        read_t item = {.kind = (read_kind_t)kind,
                       .name = fields.items[FIELD_NAME],
                       .state = {hash_parse(fields.items[FIELD_HASH]),
                                 strtoull(fields.items[FIELD_STAMP], NULL, HEXADECIMAL)},
                       .found = {fields.items + FIXED_FIELDS, fields.count - FIXED_FIELDS}};
        visit(context, &item);
    }
    strings_free(&fields);
}

void reads_each(const char *list, read_fn *visit, void *context) {
    char *copy = xstrdup(list);
    for (char *rest = copy; rest;)
        visit_line(strsep(&rest, "\n"), visit, context);
    free(copy);
}
