/* A scan's positions and measurement, and how calculated curves are compared with it. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "fit/modulation.h"
#include "fit/rfactor.h"
#include "load/loader.h"
#include "util/files.h"
#include "util/text.h"

static const char *const axis_keys[] = {"from", "to", "step", NULL};
static const char *const modulation_keys[] = {"method", "axis", "span", "apply", NULL};

/* A scan's points while they are being loaded. */
typedef struct {
    loader_t *loader;
    scan_t *scan;
    positions_t *at;
    double *intensity, *sigma, *lines; /* NULL where there are none */
    const char *file;
    size_t point; /* for look-ups */
} points_t;

static int find_axis(loader_t *l, const positions_t *at, const char *name, location_t location) {
    const char *names[MAX_AXES + 1] = {0};
    int axis = positions_axis(at, name);
    memcpy(names, at->names, sizeof at->names);
    if (axis < 0)
        load_fail(l, location, "the scan has no axis '%s'; %s", name, text_hint(name, names).text);
    return axis < 0 ? 0 : axis;
}

static bool is_letter_code(const char *extension) {
    size_t n = strlen(extension);
    for (size_t i = 0; i < n; i++)
        if (!strchr("etpais", extension[i]) || strchr(extension + i + 1, extension[i]))
            return false;
    return n > 1 && strchr(extension, 'i');
}

/* A header that has an `i` comes first, and then an extension such as .etpi. */
static column_t *default_columns(points_t *p, const table_t *table, int *count) {
    loader_t *l = p->loader;
    const char *dot = strrchr(path_base(p->file), '.'), *extension = dot ? dot + 1 : "";
    err_t ignored;
    bool headed = table_find(table, &(column_t){.header = "i"}, &ignored) >= 0;
    int width = headed                      ? table_columns(table)
                : is_letter_code(extension) ? (int)strlen(extension)
                                            : 0;
    location_t location = ynode_get(p->scan->node, "file")->location;
    column_t *columns = arena_calloc(l->arena, (size_t)width, sizeof *columns);
    *count = 0;
    if (width == 0 || width > MAX_AXES)
        load_fail(
            l, location,
            "cannot tell which column of %s is the intensity; add 'columns', as in columns: [x, i]",
            p->file);
    for (int c = 0; c < width && !l->failed; c++) {
        char *name = arena_own(l->arena, headed ? xstrdup(table_header(table, c))
                                                : xstrndup(extension + c, 1));
        for (char *letter = name; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        if (!*name || streq(name, "_"))
            continue;
        for (int i = 0; i < *count; i++)
            if (streq(columns[i].name, name))
                load_fail(l, location,
                          "two columns of %s are headed '%s'; name them with 'columns'", p->file,
                          name);
        if (!text_is_name(name))
            load_fail(
                l, location,
                "the header '%s' of %s cannot be an axis's name; name the columns with 'columns'",
                name, p->file);
        columns[(*count)++] = (column_t){.name = name, .position = c + 1};
    }
    return columns;
}

static void read_columns(points_t *p, const table_t *table) {
    loader_t *l = p->loader;
    const ynode_t *node = ynode_get(p->scan->node, "columns");
    int count;
    const column_t *columns =
        node ? load_columns(l, node, &count) : default_columns(p, table, &count);
    if (!l->failed)
        load_check(l, table_check_order(table, columns, count, l->err));
    p->at->count = table_rows(table);
    p->lines = arena_calloc(l->arena, p->at->count, sizeof(double));
    for (size_t row = 0; row < p->at->count; row++)
        p->lines[row] = table_line(table, row);
    for (int i = 0; i < count && !l->failed; i++) {
        int index = table_find(table, &columns[i], l->err);
        double *values = index < 0 ? NULL : table_numbers(table, index, NULL, l->err);
        if (!load_check(l, values ? 0 : -1))
            return;
        arena_own(l->arena, values);
        if (streq(columns[i].name, "i"))
            p->intensity = values;
        else if (streq(columns[i].name, "s"))
            p->sigma = values;
        else {
            p->at->names[p->at->axes] = columns[i].name;
            p->at->values[p->at->axes++] = values;
        }
    }
    if (p->at->axes == 0)
        load_fail(
            l, p->scan->node->location,
            "the scan has no axis; name a column of positions besides 'i', as in columns: [x, i]");
}

static void read_measurement(points_t *p, const ynode_t *file) {
    loader_t *l = p->loader;
    table_form_t form = load_table_form(l, p->scan->node);
    const char *name = load_text(l, file, "");
    form.name = p->file = load_shown_path(l, name);
    if (l->failed)
        return;
    const buf_t *bytes = snapshot_read(l->project->snapshot, name, MAX_TABLE_BYTES, l->err);
    if (!bytes) {
        load_fail(l, file->location, "%s; paths start from the project file", l->err->text);
        return;
    }
    table_t *table = table_parse(bytes->data, bytes->len, &form, l->err);
    if (load_check(l, table ? 0 : -1))
        read_columns(p, table);
    table_destroy(table);
}

static double *load_axis(loader_t *l, const ynode_t *node, size_t *count) {
    int items;
    load_items(node, &items);
    double *values = arena_calloc(l->arena, (size_t)items, sizeof *values);
    *count = 0;
    if (node->kind != Y_MAP) {
        LOAD_EACH (item, node)
            values[(*count)++] = load_number(l, item, 0);
        if (*count == 0)
            load_fail(l, node->location, "the axis has no values; add some");
    } else if (load_map(l, node, axis_keys)) {
        double from = load_number(l, load_required(l, node, "from", "0"), 0),
               to = load_number(l, load_required(l, node, "to", "10"), 0);
        double step = load_number(l, load_required(l, node, "step", "0.5"), 1),
               steps = floor((to - from) / step + 1e-9);
        if (!(steps >= 0 && steps < MAX_POINTS))
            load_fail(l, node->location,
                      "'step' must lead from 'from' to 'to' in at most %d points; check its size "
                      "and sign",
                      MAX_POINTS);
        if (l->failed)
            return values;
        values = arena_calloc(l->arena, (size_t)steps + 1, sizeof *values);
        for (; *count <= (size_t)steps; ++*count)
            values[*count] = number_step(from, step, (double)*count);
    }
    return values;
}

/* Every combination of the axes' values; the last axis varies fastest. */
static void make_grid(points_t *p, const ynode_t *axes) {
    loader_t *l = p->loader;
    const double *values[MAX_AXES] = {0};
    size_t counts[MAX_AXES] = {0}, repeat = 1;
    double total = 1;
    if (!load_map(l, axes, NULL))
        return;
    if (axes->count == 0 || axes->count > MAX_AXES)
        load_fail(l, axes->location, "a scan has from 1 to %d axes", MAX_AXES);
    Y_EACH (item, axes) {
        load_name(l, item->key, item->key_location);
        if (streq(item->key, "i") || streq(item->key, "s"))
            load_fail(
                l, item->key_location,
                "'i' and 's' are the intensity and its deviation; give the axis another name");
        if (l->failed)
            return;
        int axis = p->at->axes++;
        p->at->names[axis] = item->key;
        values[axis] = load_axis(l, item, &counts[axis]);
        if ((total *= (double)counts[axis]) > MAX_POINTS)
            load_fail(l, axes->key_location,
                      "the scan has more points than the limit of %d; use larger steps",
                      MAX_POINTS);
    }
    if (l->failed)
        return;
    p->at->count = (size_t)total;
    for (int axis = p->at->axes - 1; axis >= 0 && counts[axis]; repeat *= counts[axis--]) {
        p->at->values[axis] = arena_calloc(l->arena, p->at->count, sizeof(double));
        for (size_t i = 0; i < p->at->count; i++)
            p->at->values[axis][i] = values[axis][i / repeat % counts[axis]];
    }
}

/* Keeps the chosen points, in that order. */
static void select_points(points_t *p, const size_t *chosen, size_t count) {
    double *arrays[MAX_AXES + 3] = {p->intensity, p->sigma, p->lines},
                              *copy = xcalloc(count, sizeof *copy);
    memcpy(arrays + 3, p->at->values, sizeof p->at->values);
    for (int a = 0; a < COUNT_OF(arrays); a++) {
        for (size_t i = 0; arrays[a] && i < count; i++)
            copy[i] = arrays[a][chosen[i]];
        if (arrays[a])
            memcpy(arrays[a], copy, count * sizeof *copy);
    }
    p->at->count = count;
    free(copy);
}

static void apply_window(points_t *p, const ynode_t *range) {
    loader_t *l = p->loader;
    const double *x = p->at->values[find_axis(l, p->at, range->key, range->key_location)];
    if (range->kind != Y_LIST || range->count != 2) {
        load_fail(l, range->location, "a window is a list of two numbers, [low, high]");
        return;
    }
    double low = load_number(l, range->first, 0), high = load_number(l, range->first->next, 0);
    size_t *chosen = xcalloc(p->at->count, sizeof *chosen), count = 0;
    for (size_t i = 0; i < p->at->count; i++)
        if (x[i] >= low && x[i] <= high)
            chosen[count++] = i;
    if (count == 0)
        load_fail(l, range->location,
                  "no point lies in this window; check its order and its units");
    select_points(p, chosen, count);
    free(chosen);
}

static bool point_lookup(void *context, const char *name, value_t *value) {
    const points_t *p = context;
    int axis = positions_axis(p->at, name);
    const double *values = axis >= 0          ? p->at->values[axis]
                           : streq(name, "i") ? p->intensity
                           : streq(name, "s") ? p->sigma
                                              : NULL;
    *value = (value_t){.number = values ? values[p->point] : 0};
    return values;
}

static void fail_at_point(points_t *p, const char *what) {
    if (!p->loader->failed)
        load_check(p->loader,
                   errf(p->loader->err, "%s:%.0f: %s; mend the row, or leave it out with 'window'",
                        p->file, p->lines[p->point], what));
}

/* Evaluates a formula at every point. Returns NULL if it is left out or fails. */
static double *evaluate(points_t *p, const char *key) {
    loader_t *l = p->loader;
    const expr_t *expr = load_expr(l, ynode_get(p->scan->node, key));
    for (int i = 0; expr && i < expr_name_count(expr); i++) {
        expr_name_t use = expr_name(expr, i);
        value_t ignored;
        p->point = 0;
        if (!point_lookup(p, use.name, &ignored))
            find_axis(l, p->at, use.name, use.location);
    }
    if (!expr || l->failed)
        return NULL;
    double *values = arena_calloc(l->arena, p->at->count, sizeof *values);
    for (p->point = 0; p->point < p->at->count && !l->failed; p->point++)
        if (expr_number(expr, point_lookup, p, &values[p->point], l->err) < 0)
            fail_at_point(p, l->err->text);
    return l->failed ? NULL : values;
}

/* Returns whether the measurement is to be modulated too. */
static bool load_modulation(loader_t *l, const ynode_t *node, scan_t *scan) {
    static const char *const targets[] = {"both", "calculated", NULL};
    modulation_t *m = &scan->modulation;
    const ynode_t *axis = ynode_get(node, "axis"), *span = ynode_get(node, "span");
    if (node && node->kind == Y_MAP && load_map(l, node, modulation_keys))
        m->method = (modulation_method_t)load_choice(l, load_required(l, node, "method", "loess"),
                                                     modulation_names, 0);
    else
        m->method = (modulation_method_t)load_choice(l, node, modulation_names, 0);
    m->axis = axis ? find_axis(l, &scan->positions, load_text(l, axis, ""), axis->location)
                   : positions_fastest_axis(&scan->positions);
    m->span = load_number(l, span, 0.4);
    if (span && (m->span <= 0 || m->span > 1))
        load_fail(l, span->location, "'span' is a share of the points, above 0 and at most 1");
    return load_choice(l, ynode_get(node, "apply"), targets, 0) == 0;
}

static void load_weights(points_t *p, const double *sigma) {
    loader_t *l = p->loader;
    double *weight = evaluate(p, "point_weight"), total = 0;
    bool given = weight;
    if (!given)
        weight = arena_calloc(l->arena, p->at->count, sizeof *weight);
    for (p->point = 0; p->point < p->at->count; p->point++) {
        double *w = &weight[p->point];
        *w = (given ? *w : 1) / (sigma ? sigma[p->point] * sigma[p->point] : 1);
        if (!isfinite(*w) || (sigma && sigma[p->point] <= 0))
            fail_at_point(p, "the standard deviation 's' must be above zero");
        if (*w < 0)
            fail_at_point(p, "'point_weight' is negative here");
        total += *w;
    }
    if (total == 0)
        load_fail(l, p->scan->node->location,
                  "every point has weight zero, so any model would fit; check 'point_weight'");
    p->scan->data.weight = weight;
}

static void load_comparison(points_t *p, bool modulate) {
    loader_t *l = p->loader;
    scan_t *scan = p->scan;
    const ynode_t *scale = ynode_get(scan->node, "scale");
    size_t bytes = p->at->count * sizeof(double);
    double *transformed = evaluate(p, "transform"), number;
    scan->intensity = transformed ? transformed : p->intensity;
    scan->sigma = p->sigma;
    scan->fit_scale = load_is(scale, "fit");
    if (scale && !scan->fit_scale && !(number_parse(scale->text, &number) && number == 1))
        load_fail(l, scale->location,
                  "'scale' is 1 or fit; for a fixed factor, give an emitter that weight");
    scan->rfactor =
        (rfactor_kind_t)load_choice(l, ynode_get(scan->node, "rfactor"), rfactor_names,
                                    scan->modulation.method ? RFACTOR_NORMALIZED : RFACTOR_SQUARES);
    double *measured = arena_own(l->arena, xmemdup(scan->intensity, bytes));
    double *sigma = p->sigma ? arena_own(l->arena, xmemdup(p->sigma, bytes)) : NULL;
    if (!l->failed && modulate &&
        modulation_apply(&scan->modulation, p->at, measured, sigma, l->err) < 0)
        load_fail(l, ynode_get(scan->node, "modulation")->location,
                  "in %s, %s; if the data are a modulation already, write {method: ..., apply: "
                  "calculated}",
                  p->file, l->err->text);
    scan->data =
        (measurement_t){.count = p->at->count,
                        .measured = measured,
                        .order = arena_own(l->arena, positions_order(p->at, -1, measured))};
    load_weights(p, sigma);
}

static void refuse_keys(loader_t *l, const ynode_t *node, const char *const *keys,
                        const char *needed) {
    for (; *keys; keys++)
        if (ynode_get(node, *keys))
            load_fail(l, ynode_get(node, *keys)->key_location,
                      "'%s' needs %s in this scan; add that, or remove '%s'", *keys, needed, *keys);
}

static void check_region(loader_t *l, scan_t *scan) {
    const ynode_t *region = scan->region.node, *axis = ynode_get(region, "axis");
    if (!region)
        return;
    /* The project's own region passes over scans without its axis, as long as one scan has it. */
    bool inherited = region != ynode_get(scan->node, "region"),
         applies =
             scan->positions.axes && (!axis || positions_axis(&scan->positions, axis->text) >= 0);
    bool excused = inherited && scan != &l->project->scans[l->project->scan_count - 1];
    for (const scan_t *other = l->project->scans; inherited && other < scan; other++)
        excused |= other->region.node == region ||
                   (axis && positions_axis(&other->positions, axis->text) >= 0);
    if (applies)
        return;
    if (excused)
        scan->region = (region_spec_t){0};
    else if (axis && scan->positions.axes)
        find_axis(l, &scan->positions, axis->text, axis->location);
    else
        load_fail(l, region->location,
                  "a region is a slice of a scan's axis; add a scan with 'file' or 'axes'");
}

typedef struct {
    const char *name;
    const template_t *found;
} mention_t;

static void find_mention(void *context, const template_t *template) {
    mention_t *mention = context;
    if (strstr(template_source(template), mention->name))
        mention->found = template;
}

static bool is_uneven(const positions_t *at, int axis) {
    size_t n;
    double *v = positions_distinct(at, axis, &n);
    bool uneven = false;
    for (size_t i = 2; i < n; i++)
        uneven |= number_spacing_differs(v[i] - v[i - 1], v[1] - v[0]);
    free(v);
    return uneven;
}

/* An uneven axis has a step only within slices, so it must be the axis that is cut. */
static void check_steps(loader_t *l, scan_t *scan) {
    for (int axis = 0; scan->usage.spacing && axis < scan->positions.axes; axis++) {
        const char *name = scan->positions.names[axis];
        mention_t step = {.name = arena_own(l->arena, xprintf("region.%s.step", name))};
        program_each_template(scan->calculator, find_mention, &step);
        for (int i = 0; i < l->project->step_count; i++)
            program_each_template(&l->project->steps[i], find_mention, &step);
        if (!step.found || !is_uneven(&scan->positions, axis))
            continue;
        if (!scan->region.axis)
            scan->region.axis = name;
        if (!streq(scan->region.axis, name))
            load_fail(l, scan->node->location,
                      "'%s' is unevenly spaced, so %s has no one value; make it the region's axis, "
                      "or use "
                      "positions_file",
                      name, step.name);
    }
}

static void load_points(points_t *p) {
    loader_t *l = p->loader;
    const ynode_t *node = p->scan->node, *window = ynode_get(node, "window");
    int along;
    if (p->at->count > MAX_POINTS)
        load_fail(l, node->location, "the scan has more points than the limit of %d", MAX_POINTS);
    if (load_map(l, window, NULL))
        Y_EACH (range, window)
            apply_window(p, range);
    if (l->failed)
        return;
    /* A calculator that is told first, step and count goes upwards, whatever the order of the file.
     */
    if (p->scan->usage.region && positions_varying(p->at, &along) == 1) {
        size_t *order = positions_order(p->at, -1, p->intensity);
        select_points(p, order, p->at->count);
        free(order);
    }
    bool modulate = load_modulation(l, ynode_get(node, "modulation"), p->scan);
    if (p->intensity && !l->failed)
        load_comparison(p, modulate);
}

void load_scan_data(loader_t *l, scan_t *scan) {
    static const char *const need_file[] = {"skip",      "after",   "delimiter", "decimal",
                                            "transform", "columns", "scale",     "point_weight",
                                            "rfactor",   NULL};
    static const char *const need_points[] = {"window", "modulation", NULL};
    const ynode_t *file = ynode_get(scan->node, "file"), *axes = ynode_get(scan->node, "axes");
    points_t p = {.loader = l, .scan = scan, .at = &scan->positions};
    if (file && axes)
        load_fail(l, axes->key_location, "a scan has 'file' or 'axes', not both");
    if (file)
        read_measurement(&p, file);
    else
        refuse_keys(l, scan->node, need_file, "'file'");
    if (axes)
        make_grid(&p, axes);
    if (!file && !axes)
        refuse_keys(l, scan->node, need_points, "'file' or 'axes'");
    else if (!l->failed)
        load_points(&p);
    if (!l->failed)
        check_region(l, scan);
    if (!l->failed)
        check_steps(l, scan);
}
