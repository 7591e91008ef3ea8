/* An axis's "levels" are its distinct printed values, in ascending order. A row is kept if its
 * levels on all axes are. */
#include "calc/output/vicinity.h"

#include <stdlib.h>
#include <sys/param.h>

#include "data/json.h"
#include "project/project.h"

enum {
    /* A point's influence on a cubic spline falls by 2 - sqrt(3) from each point to the next, so
     * these many levels on each side fix all digits. */
    SPLINE_MARGIN = 32,
    /* Where several axes vary, rows are only looked up, within a share of the distance to the next.
     */
    LOOKUP_MARGIN = 1,
    /* Margins are wider by up to so many levels, for the sake of other positions, as long as no
     * more than AMPLE_ROWS are kept. */
    MOST_SPARE = 512,
    AMPLE_ROWS = 1200,
    /* Keeping more than one row in so many saves too little. */
    LEAST_SAVING = 4,
};

typedef struct {
    const char *name; /* of the axis */
    double *values;
    size_t count;
    long margin; /* that a position needs on each side */
} levels_t;

/* The caller frees the values. */
static levels_t levels_of(const positions_t *rows, int axis) {
    int which;
    levels_t levels = {.name = rows->names[axis],
                       .margin =
                           positions_varying(rows, &which) == 1 ? SPLINE_MARGIN : LOOKUP_MARGIN};
    levels.values = positions_distinct(rows, axis, &levels.count);
    return levels;
}

/* The levels from `first` to before `end`. Either may lie beyond those that there are. */
typedef struct {
    long first, end;
} stretch_t;

static size_t count_parts(want_t want) {
    return want.range ? 1 : want.positions->count;
}

/* The levels that one of the positions needs, or the range. */
static stretch_t find_need(levels_t levels, want_t want, size_t part) {
    double x = want.positions->values[positions_axis(want.positions, levels.name)][part];
    interval_t range = want.range ? *want.range : (interval_t){x, x};
    long margin = want.range ? CROP_MARGIN : levels.margin;
    return (stretch_t){(long)numbers_search(levels.values, levels.count, range.low) - 1 - margin,
                       (long)numbers_search(levels.values, levels.count, range.high) + 1 + margin};
}

static bool has_axes(want_t want, const positions_t *rows) {
    for (int axis = 0; axis < rows->axes; axis++)
        if (positions_axis(want.positions, rows->names[axis]) < 0)
            return false;
    return rows->axes > 0;
}

/* Writing. */

typedef struct {
    const positions_t *rows;
    levels_t levels[MAX_AXES];
    long *distances[MAX_AXES]; /* per level: from the nearest that is needed */
} choice_t;

static void find_distances(choice_t *c, int axis, const want_t *wants, size_t count) {
    long levels = (long)c->levels[axis].count;
    long *distances = c->distances[axis] = xcalloc((size_t)levels, sizeof *distances);
    for (long level = 0; level < levels; level++)
        distances[level] = MOST_SPARE + 1;
    for (const want_t *want = wants; want < wants + count; want++) {
        for (size_t part = 0; part < count_parts(*want); part++) {
            stretch_t need = find_need(c->levels[axis], *want, part);
            for (long level = MAX(need.first, 0); level < MIN(need.end, levels); level++)
                distances[level] = 0;
        }
    }
    for (long level = 1; level < levels; level++)
        distances[level] = MIN(distances[level], distances[level - 1] + 1);
    for (long level = levels - 2; level >= 0; level--)
        distances[level] = MIN(distances[level], distances[level + 1] + 1);
}

static long distance_of_row(const choice_t *c, size_t row) {
    long distance = 0;
    for (int axis = 0; axis < c->rows->axes; axis++) {
        levels_t levels = c->levels[axis];
        size_t level = numbers_search(levels.values, levels.count, c->rows->values[axis][row]);
        distance = MAX(distance, c->distances[axis][level]);
    }
    return distance;
}

static void put_column(const double *values, precision_t precision, const long *distances,
                       size_t rows, long spare, buf_t *json) {
    json_put_long(json, "digits", precision.digits);
    json_put_long(json, "place", precision.place);
    json_put_raw(json, "values", "[");
    size_t start = json->len;
    for (size_t row = 0; row < rows; row++) {
        if (distances[row] > spare)
            continue;
        buf_puts(json, json->len > start ? "," : "");
        json_number(json, values[row]);
    }
    buf_putc(json, ']');
}

/* The first and the last value of each stretch of levels that is left out. */
static void put_lacks(const choice_t *c, int axis, long spare, buf_t *json) {
    levels_t levels = c->levels[axis];
    const long *distances = c->distances[axis];
    buf_t ends = {0};
    for (size_t level = 0; level < levels.count; level++) {
        if (distances[level] <= spare)
            continue;
        if (level == 0 || distances[level - 1] <= spare)
            buf_add(&ends, &levels.values[level], sizeof(double));
        if (level + 1 == levels.count || distances[level + 1] <= spare)
            buf_add(&ends, &levels.values[level], sizeof(double));
    }
    json_key(json, "lacks");
    json_numbers(json, (const double *)ends.data, ends.len / sizeof(double));
    buf_free(&ends);
}

/* Whether that is a jump or a mistake depends on the whole table. */
static bool repeats_a_position(const choice_t *c) {
    int axis;
    return positions_varying(c->rows, &axis) == 1 && c->levels[axis].count < c->rows->count;
}

bool vicinity_write(const printed_curve_t *table, const want_t *wants, size_t count, buf_t *json) {
    const positions_t *rows = &table->at;
    for (size_t i = 0; i < count; i++)
        if (!has_axes(wants[i], rows))
            return false;

    choice_t c = {.rows = rows};
    for (int axis = 0; axis < rows->axes; axis++) {
        c.levels[axis] = levels_of(rows, axis);
        find_distances(&c, axis, wants, count);
    }
    long *distances = xcalloc(rows->count, sizeof *distances);
    size_t rows_at[MOST_SPARE + 2] = {0};
    for (size_t row = 0; row < rows->count; row++)
        rows_at[distances[row] = distance_of_row(&c, row)]++;
    long spare = 0;
    size_t kept = rows_at[0];
    while (spare < MOST_SPARE && kept + rows_at[spare + 1] <= AMPLE_ROWS)
        kept += rows_at[++spare];

    bool are_few = kept <= AMPLE_ROWS || kept <= rows->count / LEAST_SAVING;
    bool is_written = are_few && !repeats_a_position(&c);
    if (is_written) {
        buf_putc(json, '{');
        put_column(table->intensity, table->intensity_precision, distances, rows->count, spare,
                   json);
        json_put_raw(json, "axes", "{");
        for (int axis = 0; axis < rows->axes; axis++) {
            json_put_raw(json, rows->names[axis], "{");
            put_column(rows->values[axis], table->precision[axis], distances, rows->count, spare,
                       json);
            put_lacks(&c, axis, spare, json);
            buf_putc(json, '}');
        }
        buf_puts(json, "}}");
    }
    free(distances);
    for (int axis = 0; axis < rows->axes; axis++) {
        free(c.levels[axis].values);
        free(c.distances[axis]);
    }
    return is_written;
}

/* Reading. */

/* NULL unless it has so many values. A gap becomes NaN. */
static double *read_column(const cJSON *column, size_t rows, precision_t *precision,
                           arena_t *arena) {
    if ((size_t)cJSON_GetArraySize(json_get(column, "values")) != rows)
        return NULL;
    *precision = (precision_t){(int)json_get_long(column, "digits", 0),
                               (int)json_get_long(column, "place", 0)};
    double *values = arena_calloc(arena, rows, sizeof *values), *next = values;
    JSON_EACH (value, json_get(column, "values"))
        *next++ = cJSON_GetNumberValue(value);
    return values;
}

static bool serves_on_axis(const positions_t *rows, int axis, const cJSON *lacks, want_t want) {
    size_t end_count = 0;
    double *ends = json_get_numbers(lacks, &end_count);
    levels_t levels = levels_of(rows, axis);
    bool serves = cJSON_IsArray(lacks) && (ends || !end_count);
    for (size_t part = 0; serves && end_count && part < count_parts(want); part++) {
        stretch_t need = find_need(levels, want, part);
        double low = need.first < 0 ? -INFINITY : levels.values[need.first];
        double high = need.end > (long)levels.count ? INFINITY : levels.values[need.end - 1];
        size_t next = numbers_search(ends, end_count, low);
        serves = next == end_count || ends[next] > high;
    }
    free(levels.values);
    free(ends);
    return serves;
}

bool vicinity_read(vicinity_t *v, const buf_t *text, want_t want) {
    *v = (vicinity_t){0};
    err_t ignored;
    cJSON *json = json_parse(buf_text(text), text->len, &ignored);
    printed_curve_t *curve = &v->curve;
    positions_t *rows = &curve->at;
    rows->count = (size_t)cJSON_GetArraySize(json_get(json, "values"));
    curve->intensity = read_column(json, rows->count, &curve->intensity_precision, &v->arena);

    const cJSON *axes = json_get(json, "axes");
    bool serves = rows->count > 0 && cJSON_IsObject(axes) && cJSON_GetArraySize(axes) <= MAX_AXES;
    JSON_EACH (column, serves ? axes : NULL) {
        int axis = rows->axes++;
        rows->names[axis] = arena_own(&v->arena, xstrdup(column->string));
        rows->values[axis] = read_column(column, rows->count, &curve->precision[axis], &v->arena);
        serves = serves && rows->values[axis];
    }
    serves = serves && has_axes(want, rows);
    for (int axis = 0; serves && axis < rows->axes; axis++)
        serves =
            serves_on_axis(rows, axis, json_get(json_get(axes, rows->names[axis]), "lacks"), want);
    cJSON_Delete(json);
    return serves;
}
