#include "calc/output/long_table.h"

#include <stdlib.h>

#include "calc/output/columns.h"
#include "util/text.h"

/* The table is parsed for each way of reading it, and more than these would hold the worker up. */
enum { MAX_READINGS = 16 };

static hash_text_t key_of(const scan_t *scan, const reading_t *reading) {
    buf_t text = {0};
    reading_describe(reading, &text);
    for (int axis = 0; axis < scan->asked.axes; axis++)
        json_put_string(&text, "axis", scan->asked.names[axis]);
    hash_text_t key = hash_text(hash_bytes(text.data, text.len));
    buf_free(&text);
    return key;
}

static bool is_same_template(const template_t *a, const template_t *b) {
    return a && b ? streq(template_source(a), template_source(b)) : a == b;
}

static bool reads_same_table(const scan_t *scan, const scan_t *other) {
    const output_spec_t *a = scan->output, *b = other->output;
    return other->calculator == scan->calculator && other->asked.axes > 0 &&
           (b->kind == OUTPUT_DEFAULT || b->kind == OUTPUT_COLUMNS) &&
           is_same_template(a->file, b->file) && is_same_template(a->after, b->after) &&
           is_same_template(a->until, b->until) && a->form.skip == b->form.skip;
}

/* The scans that read the table in one way. */
typedef struct {
    hash_text_t key;
    output_spec_t spec;
    want_t *wants, *wider_wants; /* the second as they would be without a window */
    size_t count;
} readers_t;

/* Returns false if it cannot be told which rows and columns the scans will ever want. */
static bool find_readers(const project_t *project, const scan_t *scan, const interval_t *crop,
                         const reading_t *lines, readers_t *all, int *count) {
    for (const scan_t *s = project->scans; s < project->scans + project->scan_count; s++) {
        if (!reads_same_table(scan, s))
            continue;
        if (s->output->headers || s->output->where_template || (s->shaping.own_grid && !crop))
            return false;
        reading_t reading = {.spec = *s->output, .file = lines->file};
        reading.spec.form.after = lines->spec.form.after;
        reading.spec.form.until = lines->spec.form.until;
        hash_text_t key = key_of(s, &reading);

        readers_t *r = all;
        while (r < all + *count && !streq(r->key.text, key.text))
            r++;
        if (r == all + MAX_READINGS)
            return false;
        if (r == all + *count)
            all[(*count)++] = (readers_t){.key = key, .spec = reading.spec};

        const interval_t *range = s->shaping.own_grid ? crop : NULL;
        const positions_t *wider = s->unwindowed.count ? &s->unwindowed : &s->asked;
        r->wants = xgrow(r->wants, r->count, sizeof(want_t));
        r->wider_wants = xgrow(r->wider_wants, r->count, sizeof(want_t));
        r->wants[r->count] = (want_t){&s->asked, range};
        r->wider_wants[r->count++] = (want_t){s->shaping.resamples ? &s->asked : wider, range};
    }
    return *count > 0;
}

/* Rows that are scattered over several axes may leave out a level that a position needs. */
static bool serves_all(const buf_t *json, const readers_t *r) {
    bool serves = true;
    for (size_t i = 0; serves && i < r->count && r->wants[i].positions->axes > 1; i++) {
        vicinity_t vicinity;
        serves = vicinity_read(&vicinity, json, r->wants[i]);
        arena_clear(&vicinity.arena);
    }
    return serves;
}

/* A table with warnings is kept as text, since they cite its lines. */
static bool add_vicinity(const readers_t *r, const output_t *output, buf_t *entries) {
    err_t ignored;
    table_t *table = output_parse_table(output, &r->spec, &ignored);
    if (!table)
        return false;
    strings_t warnings = {0};
    table_warnings(table, &warnings);
    vicinity_t whole = {0};
    buf_t json = {0};
    bool is_added = warnings.count == 0 &&
                    columns_read_rows(table, &r->spec, r->wants[0].positions, &whole) &&
                    (vicinity_write(&whole.curve, r->wider_wants, r->count, &json) ||
                     vicinity_write(&whole.curve, r->wants, r->count, &json)) &&
                    serves_all(&json, r);
    if (is_added)
        printout_add_entry(entries, r->key, &json);
    buf_free(&json);
    arena_clear(&whole.arena);
    strings_free(&warnings);
    table_destroy(table);
    return is_added;
}

/* It saves parsing a table that has about as many rows as the scan has positions. */
static bool may_be_long(const scan_t *scan, const output_t *output) {
    return output->kept.len > PRINTOUT_WHOLE_BYTES && (size_t)output->lines > 2 * scan->asked.count;
}

bool long_table_add(buf_t *printout, const project_t *project, const scan_t *scan,
                    const interval_t *crop, const reading_t *reading, output_t *output) {
    err_t ignored;
    if (!reads_same_table(scan, scan) || output_end(output, &ignored) < 0 ||
        !may_be_long(scan, output))
        return false;

    readers_t all[MAX_READINGS];
    int count = 0;
    buf_t entries = {0};
    bool is_added = find_readers(project, scan, crop, reading, all, &count);
    for (int i = 0; i < count; i++) {
        is_added = is_added && add_vicinity(&all[i], output, &entries) &&
                   entries.len < output->kept.len / 2;
        free(all[i].wants);
        free(all[i].wider_wants);
    }
    if (is_added)
        buf_add(printout, entries.data, entries.len);
    buf_free(&entries);
    return is_added;
}

/* The caller clears the arena in any case. */
static bool find_vicinity(const char *printout, const scan_t *scan, const reading_t *reading,
                          vicinity_t *vicinity) {
    const shaping_t *shaping = &scan->shaping;
    want_t want = {&scan->asked, shaping->own_grid ? &scan->crop : NULL};
    buf_t json = {0};
    *vicinity = (vicinity_t){0};
    bool is_found = scan->asked.axes > 0 && (!shaping->own_grid || scan->is_cropped) &&
                    printout_get_entry(printout, key_of(scan, reading), &json) &&
                    vicinity_read(vicinity, &json, want);
    buf_free(&json);
    return is_found;
}

bool long_table_serves(const char *printout, const scan_t *scan, const reading_t *reading) {
    vicinity_t vicinity;
    bool serves = find_vicinity(printout, scan, reading, &vicinity);
    arena_clear(&vicinity.arena);
    return serves;
}

int long_table_read(const char *printout, const scan_t *scan, const reading_t *reading,
                    const positions_t *positions, result_t *result, err_t *err) {
    vicinity_t vicinity;
    int rc = find_vicinity(printout, scan, reading, &vicinity)
                 ? columns_read_vicinity(&vicinity, &reading->spec, positions,
                                         scan->shaping.own_grid, result, err)
                 : errf(err, "the rows that are wanted have not been kept");
    arena_clear(&vicinity.arena);
    return rc;
}
